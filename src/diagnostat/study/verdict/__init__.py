"""What a study or a validation comes to, in a few sentences that a doctor can follow."""
