#!/bin/sh
read a b; echo $((a * b))
# bob
