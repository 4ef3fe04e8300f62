declare void @work()

define void @"odd (name"(ptr addrspace(1) %object) nounwind gc "statepoint-example" {
  call void @work()
  call void @work() [ "own"() ]
  ret void
}
