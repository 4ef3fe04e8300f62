// An evaluator whose errors are objects, thrown through five frames and caught; 3 rounds in 4 throw. Size: rounds.
class Throws {
    static final int SUM = 0, PRODUCT = 1, QUOTIENT = 2;

    record Box(long value) {}

    interface Expression {}

    record Literal(long value) implements Expression {}

    record Operation(int operator, Expression left, Expression right) implements Expression {}

    /** It records no stack trace, like the object that gc.throw throws. */
    static final class DivisionByZero extends Exception {
        final Box dividend;
        final Operation where;

        DivisionByZero(Box dividend, Operation where) {
            super(null, null, false, false);
            this.dividend = dividend;
            this.where = where;
        }
    }

    static long mix(long sum, long value) { return (sum * 31 + value) % 1000000007; }

    static Box apply(Operation operation, Box left, Box right) throws DivisionByZero {
        if (operation.operator == SUM) return new Box(left.value + right.value);
        if (operation.operator == PRODUCT) return new Box(left.value * right.value);
        if (right.value == 0) throw new DivisionByZero(left, operation);
        return new Box(left.value / right.value);
    }

    static Box evaluate(Expression expression) throws DivisionByZero {
        if (expression instanceof Literal literal) return new Box(literal.value);
        Operation operation = (Operation) expression;
        Box left = evaluate(operation.left);
        Box right = evaluate(operation.right);
        return apply(operation, left, right);
    }

    /** A quotient below three other operations. */
    static Operation makeExpression(long round) {
        Operation expression = new Operation(QUOTIENT, new Literal(round), new Literal(round % 4 == 0 ? 3 : 0));
        for (int level = 0; level < 3; level++) expression = new Operation(level & 1, new Literal(level + 2), expression);
        return expression;
    }

    public static void main(String[] args) {
        int size = args.length > 0 ? Integer.parseInt(args[0]) : 800000;
        long caught = 0, values = 0, errors = 0;
        for (long round = 0; round < size; round++) {
            Operation expression = makeExpression(round);
            try {
                values = mix(values, evaluate(expression).value);
            } catch (DivisionByZero error) {
                caught++;
                errors = mix(errors, error.dividend.value + error.where.operator + expression.operator);
            }
        }
        System.out.println(caught);
        System.out.println(values);
        System.out.println(errors);
    }
}
