/* What the op mpi.finalize is lowered to. Here it moves every object. */
void gc_mlir_collect(void);

int MPI_Finalize(void) {
  gc_mlir_collect();
  return 0;
}
