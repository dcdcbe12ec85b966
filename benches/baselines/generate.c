// Prints a small input of clubs for the seed that is its argument, as a contestant's generator would.
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    srand(count > 1 ? atoi(arguments[1]) : 0);
    int n = 1 + rand() % 12;
    printf("%d\n0\n", n);
    for (int club = 1; club < n; club++) printf("1 %d\n", 1 + rand() % club);
}
