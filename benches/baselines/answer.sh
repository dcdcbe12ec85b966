#!/bin/sh
# Answers one file named PROBLEM-N.in, as a script for a test set would.
name=${1##*/}
exec "$PEERS/${name%-*}" <"$1" >"outbox/${name%.in}.out"
