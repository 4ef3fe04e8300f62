(* examples/binary-trees.mlir, in OCaml. A leaf is a node with two empty fields, as it is there. *)

type tree = Null | Node of tree * tree

(* Without the opaque value, every leaf would be one shared constant. *)
let rec tree depth =
  if depth <= 0 then Node (Sys.opaque_identity Null, Null)
  else
    let left = tree (depth - 1) in
    let right = tree (depth - 1) in
    Node (left, right)

let rec count = function
  | Null | Node (Null, _) -> 1
  | Node (left, right) -> count left + count right + 1

let batch trees depth =
  let total = ref 0 in
  for _ = 1 to trees do
    total := !total + count (tree depth)
  done;
  Printf.printf "%d\n" !total

let () =
  let deepest = int_of_string Sys.argv.(1) in
  batch 1 (deepest + 1);
  let long_lived = tree deepest in
  for half = 2 to deepest / 2 do
    batch (1 lsl (deepest - (2 * half) + 4)) (2 * half)
  done;
  Printf.printf "%d\n" (count long_lived)
