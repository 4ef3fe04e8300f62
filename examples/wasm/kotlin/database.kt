// A relational database: it loads logs with regular expressions, and answers SQL with joins, groups and indices.
// It is the large program, with much of the standard library in it.

import kotlin.io.encoding.Base64
import kotlin.random.Random
import kotlin.time.Duration
import kotlin.time.Duration.Companion.milliseconds

class SqlError(message: String) : Exception(message)

sealed interface Datum : Comparable<Datum> {
    override fun compareTo(other: Datum): Int = when {
        this is Whole && other is Whole -> value.compareTo(other.value)
        this is Text && other is Text -> value.compareTo(other.value)
        this is Span && other is Span -> value.compareTo(other.value)
        this is Truth && other is Truth -> value.compareTo(other.value)
        this is Absent || other is Absent -> (other is Absent).compareTo(this is Absent)
        else -> throw SqlError("cannot compare $this with $other")
    }
}

data class Whole(val value: Long) : Datum {
    override fun toString() = value.toString()
}
data class Text(val value: String) : Datum {
    override fun toString() = value
}
data class Span(val value: Duration) : Datum {
    override fun toString() = value.toIsoString()
}
data class Truth(val value: Boolean) : Datum {
    override fun toString() = value.toString()
}
data object Absent : Datum

typealias Row = List<Datum>

/** A balanced tree from each key to the rows that have it. */
class Index {
    private class Node(val key: Datum, val rows: MutableList<Row>) {
        var left: Node? = null
        var right: Node? = null
        var height = 1
    }

    private var root: Node? = null
    private val Node?.depth get() = this?.height ?: 0
    private fun Node.measured() = also { height = 1 + maxOf(left.depth, right.depth) }
    private fun Node.turnedRight() = left!!.also {
        left = it.right
        it.right = measured()
    }.measured()
    private fun Node.turnedLeft() = right!!.also {
        right = it.left
        it.left = measured()
    }.measured()

    private fun insert(node: Node?, key: Datum, row: Row): Node {
        if (node == null) return Node(key, mutableListOf(row))
        val order = key.compareTo(node.key)
        when {
            order < 0 -> node.left = insert(node.left, key, row)
            order > 0 -> node.right = insert(node.right, key, row)
            else -> node.rows += row
        }
        val tilt = node.left.depth - node.right.depth
        if (tilt > 1 && node.left!!.run { left.depth < right.depth }) node.left = node.left!!.turnedLeft()
        if (tilt < -1 && node.right!!.run { right.depth < left.depth }) node.right = node.right!!.turnedRight()
        return if (tilt > 1) {
            node.turnedRight()
        } else if (tilt < -1) {
            node.turnedLeft()
        } else {
            node.measured()
        }
    }

    fun add(key: Datum, row: Row) {
        root = insert(root, key, row)
    }

    fun between(low: Datum, high: Datum): Sequence<Row> = sequence {
        val path = ArrayDeque<Node>()
        var node = root
        while (node != null || path.isNotEmpty()) {
            while (node != null) node = if (node.key >= low) node.also(path::addLast).left else node.right
            val next = path.removeLastOrNull()?.takeIf { it.key <= high } ?: break
            yieldAll(next.rows)
            node = next.right
        }
    }
}

class Table(val columns: List<String>, vararg indexed: String) {
    val rows = ArrayList<Row>()
    val indices = indexed.associateWith { Index() }

    fun insert(row: Row) {
        require(row.size == columns.size) { "a row has ${row.size} values for $columns" }
        rows += row
        for ((column, index) in indices) index.add(row[columns.indexOf(column)], row)
    }
}

sealed interface Expression
data class Literal(val value: Datum) : Expression
data class Column(val name: String) : Expression
data class Binary(val operator: String, val left: Expression, val right: Expression) : Expression
data class Between(val subject: Expression, val low: Expression, val high: Expression) : Expression
data class Call(val function: String, val arguments: List<Expression>) : Expression

data class Join(val table: String, val left: String, val right: String)
data class Ordering(val position: Int, val isDescending: Boolean)
data class Query(
    val outputs: List<Expression>,
    val table: String,
    val joins: List<Join>,
    val condition: Expression?,
    val groups: List<Expression>,
    val order: List<Ordering>,
    val limit: Int,
)

class Parser(text: String) {
    private val tokens = ArrayDeque(TOKEN.findAll(text).map { it.value }.toList())

    private fun accept(word: String) = word.equals(tokens.firstOrNull(), ignoreCase = true).also { if (it) tokens.removeFirst() }
    private fun expect(word: String) {
        if (!accept(word)) throw SqlError("expected $word before ${tokens.firstOrNull()}")
    }
    private fun next() = tokens.removeFirstOrNull() ?: throw SqlError("the query ends early")
    private fun <T> several(one: () -> T) = buildList { do add(one()) while (accept(",")) }
    private fun <T> clause(word: String, one: () -> T) = if (accept(word)) expect("by").let { several(one) } else emptyList()

    fun query(): Query {
        expect("select")
        val outputs = several { expression() }
        expect("from")
        val table = next()
        val joins = generateSequence {
            if (accept("join")) Join(next().also { expect("on") }, next().also { expect("=") }, next()) else null
        }.toList()
        val condition = if (accept("where")) expression() else null
        val groups = clause("group") { expression() }
        val order = clause("order") { Ordering(next().toInt() - 1, accept("desc")) }
        val limit = if (accept("limit")) next().toInt() else Int.MAX_VALUE
        if (tokens.isNotEmpty()) throw SqlError("cannot read ${tokens.joinToString(" ", limit = 3)}")
        return Query(outputs, table, joins, condition, groups, order, limit)
    }

    private fun expression(level: Int = 0): Expression {
        if (level == LEVELS.size) return atom()
        var left = expression(level + 1)
        while (true) {
            left = when (val operator = LEVELS[level].firstOrNull(::accept) ?: return left) {
                "between" -> Between(left, expression(level + 1).also { expect("and") }, expression(level + 1))
                else -> Binary(operator, left, expression(level + 1))
            }
        }
    }

    private fun atom(): Expression {
        if (accept("(")) return expression().also { expect(")") }
        val token = next()
        return when {
            token[0].isDigit() -> Literal(Whole(token.toLong()))
            token[0] == '\'' -> Literal(Text(token.removeSurrounding("'")))
            accept("(") -> Call(token.lowercase(), several { expression() }.also { expect(")") })
            else -> Column(token.lowercase())
        }
    }

    companion object {
        val TOKEN = Regex("""\d+|'[^']*'|[\p{Alpha}_]\w*|<>|<=|>=|\S""")
        val LEVELS = listOf("or", "and", "= <> <= >= < > like between", "+ -", "* / %").map { it.split(' ') }
    }
}

enum class Aggregate(val fold: (List<Datum>) -> Datum) {
    COUNT({ Whole(it.size.toLong()) }),
    KINDS({ Whole(it.toSet().size.toLong()) }),
    MIN({ it.min() }),
    MAX({ it.max() }),
    MEDIAN({ it.sorted()[it.size / 2] }),
    SUM({ it.reduce { sum, next -> arithmetic("+", sum, next) } }),
    COMMONEST({ all -> all.groupingBy { it }.eachCount().entries.maxWith(compareBy({ it.value }, { it.key })).key }),
}

fun arithmetic(operator: String, left: Datum, right: Datum): Datum = when {
    left is Span && right is Span && operator == "+" -> Span(left.value + right.value)
    left is Text && operator == "+" -> Text(left.value + right)
    left !is Whole || right !is Whole -> throw SqlError("cannot compute $left $operator $right")
    right.value == 0L && operator in "/%" -> Absent
    else -> Whole(
        when (operator) {
            "+" -> left.value + right.value
            "-" -> left.value - right.value
            "*" -> left.value * right.value
            "/" -> left.value.floorDiv(right.value)
            else -> left.value.mod(right.value)
        },
    )
}

val FUNCTIONS: Map<String, (List<Datum>) -> Datum> = mapOf(
    "upper" to { (text) -> Text(text.toString().uppercase()) },
    "length" to { (text) -> Whole(text.toString().length.toLong()) },
    "hex" to { (number) -> Text((number as Whole).value.toULong().toString(16).padStart(6, '0')) },
    "base64" to { (text) -> Text(Base64.encode(text.toString().encodeToByteArray())) },
    "part" to { (text, at) -> text.toString().split('/').getOrNull((at as Whole).value.toInt())?.let(::Text) ?: Absent },
    "initials" to { (text) -> Text(text.toString().splitToSequence(' ').joinToString("") { it.take(1) }) },
    "millis" to { (span) -> Whole((span as Span).value.inWholeMilliseconds) },
    "reverse" to { (text) -> Text(text.toString().reversed()) },
)

/** Turns expressions into closures over a group of rows. Outside an aggregate, the first row counts. */
class Compiler(private val columns: List<String>) {
    fun compile(expression: Expression): (List<Row>) -> Datum = when (expression) {
        is Literal -> { _ -> expression.value }
        is Column -> position(expression.name).let { at -> { rows -> rows[0][at] } }
        is Between -> compile(with(expression) { Binary("and", Binary(">=", subject, low), Binary("<=", subject, high)) })
        is Binary -> binary(expression)
        is Call -> call(expression)
    }

    fun position(name: String) = columns.indexOf(name).takeIf { it >= 0 } ?: throw SqlError("there is no column $name")

    private fun call(call: Call): (List<Row>) -> Datum {
        val arguments = call.arguments.map(::compile)
        val aggregate = Aggregate.entries.find { it.name.equals(call.function, ignoreCase = true) }
        if (aggregate != null) return { rows -> aggregate.fold(rows.map { arguments.single()(listOf(it)) }) }
        val function = FUNCTIONS[call.function] ?: throw SqlError("there is no function ${call.function}")
        return { rows -> function(arguments.map { it(rows) }) }
    }

    private fun binary(binary: Binary): (List<Row>) -> Datum {
        val (left, right) = compile(binary.left) to compile(binary.right)
        fun ordered(test: (Int) -> Boolean) = { rows: List<Row> -> Truth(test(left(rows).compareTo(right(rows)))) }
        return when (binary.operator) {
            "and" -> { rows -> left(rows).takeIf { it != Truth(true) } ?: right(rows) }
            "or" -> { rows -> left(rows).takeIf { it == Truth(true) } ?: right(rows) }
            "=" -> ordered { it == 0 }
            "<>" -> ordered { it != 0 }
            "<" -> ordered { it < 0 }
            ">" -> ordered { it > 0 }
            "<=" -> ordered { it <= 0 }
            ">=" -> ordered { it >= 0 }
            "like" -> {
                val pattern by lazy { right(emptyList()).toString().split('%').joinToString(".*", transform = Regex::escape).toRegex() }
                ({ rows -> Truth(pattern.matches(left(rows).toString())) })
            }
            else -> { rows -> arithmetic(binary.operator, left(rows), right(rows)) }
        }
    }
}

class Database(private val tables: Map<String, Table>) {
    private fun table(name: String) = tables[name] ?: throw SqlError("there is no table $name")

    private fun conjuncts(condition: Expression?): List<Expression> = if (condition is Binary && condition.operator == "and") {
        conjuncts(condition.left) + conjuncts(condition.right)
    } else {
        listOfNotNull(condition)
    }

    private fun scan(table: Table, condition: Expression?) = conjuncts(condition).filterIsInstance<Between>().firstNotNullOfOrNull {
        val (subject, low, high) = it
        if (subject is Column && low is Literal && high is Literal) table.indices[subject.name]?.between(low.value, high.value) else null
    } ?: table.rows.asSequence()

    fun run(sql: String): List<Row> {
        val query = Parser(sql).query()
        var (rows, columns) = table(query.table).let { scan(it, query.condition) to it.columns }
        for ((name, left, right) in query.joins) {
            val (other, key) = table(name) to Compiler(columns).position(left)
            val partners = Compiler(other.columns).position(right).let { at -> other.rows.groupBy { it[at] } }
            rows = rows.flatMap { row -> partners[row[key]].orEmpty().map { row + it } }
            columns = columns + other.columns
        }
        val compiler = Compiler(columns)
        query.condition?.let(compiler::compile)?.let { test -> rows = rows.filter { test(listOf(it)) == Truth(true) } }
        val (keys, outputs) = query.groups.map(compiler::compile) to query.outputs.map(compiler::compile)
        val groups = if (keys.isEmpty()) rows.map(::listOf) else rows.groupBy { row -> keys.map { it(listOf(row)) } }.values.asSequence()
        val order = query.order.map { (at, isDescending) -> compareBy<Row> { it[at] }.let { if (isDescending) it.reversed() else it } }
        val results = groups.map { group -> outputs.map { it(group) } }
        return (order.reduceOrNull(Comparator<Row>::then)?.let(results::sortedWith) ?: results).take(query.limit).toList()
    }
}

val LINE = Regex("""(?<time>\d+) user-(?<user>[0-9a-f]+) "(?<verb>GET|PUT|POST) (?<path>(?:/\w+)+)" (?<status>\d{3}) (?<took>\S+)""")

fun load(random: Random, requests: Int): Database {
    val syllables = listOf("an", "bo", "ci", "du", "el", "fa", "go", "hi")
    fun word(length: Int) = buildString { repeat(length) { append(syllables.random(random)) } }
    val users = Table(listOf("id", "name", "region"))
    repeat(2000) { id ->
        val name = List(2) { word(3).replaceFirstChar(Char::titlecase) }.joinToString(" ")
        users.insert(listOf(Whole(id.toLong()), Text(name), Whole(random.nextLong(12))))
    }
    val regions = Table(listOf("code", "place"))
    (0L..11L).shuffled(random).forEach { regions.insert(listOf(Whole(it), Text(word(4)))) }

    val log = Table(listOf("time", "user", "verb", "path", "status", "took"), "time", "user")
    repeat(requests) { number ->
        val verb = listOf("GET", "GET", "PUT", "POST").random(random)
        val status = intArrayOf(200, 200, 200, 304, 404, 500).random(random)
        val line = "${number * 7 + random.nextInt(50)} user-${random.nextInt(2000).toString(16)} " +
            "\"$verb /${word(1)}/${word(2)}\" $status ${random.nextInt(1, 3000).milliseconds.toIsoString()}"
        val (time, user, method, path, code, took) = checkNotNull(LINE.matchEntire(line)) { line }.destructured
        log.insert(
            listOf(
                Whole(time.toLong()),
                Whole(user.toLong(16)),
                Text(method),
                Text(path),
                Whole(code.toLong()),
                Span(Duration.parse(took)),
            ),
        )
    }
    return Database(mapOf("users" to users, "regions" to regions, "log" to log))
}

fun queries(round: Int) = """
    select verb, status, count(time), sum(took), median(took) from log group by verb, status order by 3 desc, 1, 2 limit 3
    select place, kinds(user), max(took) from log join users on user = id join regions on region = code where status >= 400 group by place order by 1 limit 3
    select upper(part(path, 1)), commonest(part(path, 2)), count(user) from log where path like '%o/%a%' group by part(path, 1) order by 3 desc, 1
    select hex(time), base64(name), millis(took) from log join users on user = id where time between ${round * 9000} and ${round * 9000 + 60000} and verb <> 'GET' order by 3 desc, 1 limit 3
    select initials(name) + region, length(reverse(name)), sum(millis(took)) / count(id) from log join users on user = id where user between $round and ${round + 300} group by name, region order by 3, 1 limit 3
    select time / (status - 200), verb from log where millis(took) % 1000 = $round or user = $round order by 1 desc, 2 limit 3
    select nothing from log
    select verb * 2 from log limit 1
    select user from log order 1
""".trimIndent().lines()

fun main() {
    val database = load(Random(2026), 60_000)
    var digest = 0u
    for (round in 0..<10) {
        for (sql in queries(round)) {
            val answer = runCatching { database.run(sql).joinToString("; ") { it.joinToString(" ") } }
                .getOrElse { if (it is SqlError) "error: ${it.message}" else throw it }
            digest = answer.fold(digest) { sum, letter -> sum.rotateLeft(5) xor letter.code.toUInt() }
            if (round == 0) println(answer)
        }
    }
    println(digest)
}
