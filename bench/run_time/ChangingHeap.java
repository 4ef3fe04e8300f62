// The twin of changing-heap.mlir.
class ChangingHeap {
    static final class Node {
        Node left, right;
        final long value;

        Node(Node left, Node right, long value) {
            this.left = left;
            this.right = right;
            this.value = value;
        }
    }

    static Node tree(long depth, long value) {
        if (depth <= 0) return new Node(null, null, value);
        return new Node(tree(depth - 1, value), tree(depth - 1, value + 1), value);
    }

    static long sum(Node tree) {
        return tree.left == null ? tree.value : sum(tree.left) + sum(tree.right) + tree.value;
    }

    static Node descend(Node node, long levels, long seed) {
        long turns = seed * 0x9E3779B97F4A7C15L;
        for (long level = 0; level < levels; level++, turns <<= 1) node = turns < 0 ? node.right : node.left;
        return node;
    }

    public static void main(String[] arguments) {
        long depth = Long.parseLong(arguments[0]), steps = Long.parseLong(arguments[1]);
        long levels = depth - 6, passed = 0;
        Node root = tree(depth, 0);
        for (long step = 0; step < steps; step++) {
            for (long turn = 0; turn < 3; turn++) passed += sum(tree(5, turn));
            Node fresh = tree(5, step);
            descend(root, levels, step).left = fresh;
            Node a = descend(root, levels, step * 7), b = descend(root, levels, step * 11);
            Node ofA = a.left;
            a.left = b.right;
            b.right = ofA;
        }
        System.out.println(passed + " " + sum(root));
    }
}
