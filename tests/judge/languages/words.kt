fun depth(n: Int): Int = if (n == 0) 0 else depth(n - 1) + 1

fun main() {
    val word = readLine()!!
    var n = readLine()!!.toInt()
    if (word == "hold") n = List(n) { ByteArray(1 shl 20) }.size
    if (word == "recurse") n = depth(n)
    if (word == "throw") error("out of ideas")
    println(n)
}
