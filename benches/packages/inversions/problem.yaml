# Count the pairs of a list that are out of order. The groups are short lists, small numbers, and all.
name: Inversions
type: scoring
