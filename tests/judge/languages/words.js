const depth = (n) => (n ? depth(n - 1) + 1 : 0);
const [word, number] = require("fs").readFileSync("/dev/stdin", "utf8").split("\n");
const held = [];
let n = Number(number);
if (word === "hold") for (let i = 0; i < n; i++) held.push(new Array(1 << 17).fill(0.5));
if (word === "recurse") n = depth(n);
if (word === "throw") throw new Error("out of ideas");
console.log(n);
