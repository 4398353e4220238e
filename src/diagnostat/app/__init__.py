"""The pages of `diagnostat app`. Only `work/`, which runs in other processes, is numerical."""
