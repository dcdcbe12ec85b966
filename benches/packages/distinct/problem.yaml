# Count the different numbers in a list.
name: Distinct
