#!/bin/sh
# Answers one file named PROBLEM-N.in, keeps its log and archives it, as a hot folder's script would.
name=${1##*/}
"$PEERS/${name%-*}" <"$1" >"outbox/${name%.in}.out"
echo "$name: exit code $?" >"logs/${name%.in}.log"
exec mv "$1" archive/
