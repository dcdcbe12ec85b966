#!/bin/sh
# The steps of finish.sh, for each file as it arrives.
inotifywait -m -e close_write -e moved_to --format %f inbox | while read -r name; do
    "$PEERS/${name%-*}" <"inbox/$name" >"outbox/${name%.in}.out"
    echo "$name: exit code $?" >"logs/${name%.in}.log"
    mv "inbox/$name" archive/
done
