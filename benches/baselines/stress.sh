#!/bin/bash
# The usual loop of a generator, a reference, a solution and diff. It tries the seeds from $1 to $2.
for ((seed = $1; seed <= $2; seed++)); do
    "$PEERS/generate" "$seed" >"input-$1"
    "$PEERS/clubs" <"input-$1" >"answer-$1"
    "$PEERS/clubs" <"input-$1" >"output-$1"
    diff "answer-$1" "output-$1" || exit 1
done
