def depth(n):
    return depth(n - 1) + 1 if n else 0


word, n = input(), int(input())
if word == "hold":
    held = [b"x" * 2**20 for _ in range(n)]
if word == "recurse":
    n = depth(n)
if word == "throw":
    raise ValueError("out of ideas")
print(n)
