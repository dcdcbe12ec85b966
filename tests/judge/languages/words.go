package main

import (
	"bytes"
	"fmt"
)

var held [][]byte

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

func main() {
	var word string
	var n int
	fmt.Scan(&word, &n)
	switch word {
	case "hold":
		for i := 0; i < n; i++ {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "recurse":
		n = depth(n)
	case "throw":
		panic("out of ideas")
	}
	fmt.Println(n)
}
