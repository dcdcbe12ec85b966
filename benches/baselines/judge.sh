#!/bin/bash
# Runs the program $1 on each test in the folder $2, with no limits and no sandbox.
for test in "$2"/*.in; do
    "$1" <"$test" >output && cmp -s output "${test%.in}.out" || exit 1
done
