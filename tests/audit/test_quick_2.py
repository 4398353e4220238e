from audit.quick import part

test_a_combination_of_options = part(2)
