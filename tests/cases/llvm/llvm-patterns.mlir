// RUN: pyir-opt %s --canonicalize | FileCheck %s

llvm.mlir.global @variable(0 : i32) : i32
llvm.mlir.global extern_weak @maybe() : i32
llvm.func @callee(i32) -> i32

// CHECK-LABEL: @expected(
// CHECK-NOT:     llvm.intr.expect
// CHECK:         llvm.cond_br %{{.*}} weights([1, 2000])
llvm.func @expected(%x: i64, %n: i32) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %hinted = llvm.intr.expect %x, %zero : i64
  %c = llvm.icmp "ne" %hinted, %zero : i64
  llvm.cond_br %c, ^rare, ^done
^rare:
  llvm.call @callee(%n) : (i32) -> i32
  llvm.br ^done
^done:
  llvm.return
}

// CHECK-LABEL: @members(
// CHECK-NEXT:    %[[SECOND:.*]] = llvm.extractvalue %arg0[1]
// CHECK-NEXT:    llvm.add %{{.*}}, %{{.*}} : i32
llvm.func @members(%s: !llvm.struct<(i32, i32)>, %n: i32) -> i32 {
  %0 = llvm.insertvalue %n, %s[0] : !llvm.struct<(i32, i32)>
  %1 = llvm.extractvalue %0[0] : !llvm.struct<(i32, i32)>
  %2 = llvm.extractvalue %0[1] : !llvm.struct<(i32, i32)>
  %3 = llvm.add %1, %2 : i32
  llvm.return %3 : i32
}

// CHECK-LABEL: @round_trip(
// CHECK-NEXT:    llvm.return %arg0
llvm.func @round_trip(%p: !llvm.ptr) -> !llvm.ptr {
  %0 = llvm.ptrtoint %p : !llvm.ptr to i64
  %1 = llvm.inttoptr %0 : i64 to !llvm.ptr
  llvm.return %1 : !llvm.ptr
}

// CHECK-LABEL: @round_trip_that_loses_bits(
// CHECK:         llvm.inttoptr
llvm.func @round_trip_that_loses_bits(%p: !llvm.ptr) -> !llvm.ptr {
  %0 = llvm.ptrtoint %p : !llvm.ptr to i32
  %1 = llvm.inttoptr %0 : i32 to !llvm.ptr
  llvm.return %1 : !llvm.ptr
}

// CHECK-LABEL: @never_null(
// CHECK-NEXT:    llvm.mlir.constant(false)
llvm.func @never_null() -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.mlir.addressof @variable : !llvm.ptr
  %1 = llvm.icmp "eq" %0, %null : !llvm.ptr
  llvm.return %1 : i1
}

// CHECK-LABEL: @null_if_absent(
// CHECK:         llvm.icmp
llvm.func @null_if_absent() -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.mlir.addressof @maybe : !llvm.ptr
  %1 = llvm.icmp "eq" %0, %null : !llvm.ptr
  llvm.return %1 : i1
}

// CHECK-LABEL: @known_pointer(
// CHECK:         llvm.call @callee(%arg0)
// CHECK-NEXT:    llvm.call %{{.*}}(%arg1)
llvm.func @known_pointer(%n: i32, %wrong: i64) {
  %f = llvm.mlir.addressof @callee : !llvm.ptr
  llvm.call %f(%n) : !llvm.ptr, (i32) -> i32
  llvm.call %f(%wrong) : !llvm.ptr, (i64) -> i32
  llvm.return
}

// CHECK-LABEL: @empty_transfers(
// CHECK-NOT:     isVolatile = false
// CHECK:         isVolatile = true
// CHECK-NEXT:    llvm.intr.assume %arg2
// CHECK-NEXT:    llvm.return
llvm.func @empty_transfers(%p: !llvm.ptr, %q: !llvm.ptr, %c: i1) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  "llvm.intr.memcpy"(%p, %q, %zero) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memcpy"(%p, %q, %zero) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %true = "llvm.intr.is.constant"(%zero) : (i64) -> i1
  llvm.intr.assume %true : i1
  llvm.intr.assume %c : i1
  llvm.return
}

// CHECK-LABEL: @narrow_switches(
// CHECK:         llvm.switch %arg0 : i8
// CHECK-NEXT:      -56:
// CHECK:         llvm.switch %{{.*}} : i32
// CHECK-NEXT:      200:
llvm.func @narrow_switches(%byte: i8, %n: i32) {
  %unsigned = llvm.zext %byte : i8 to i32
  llvm.switch %unsigned : i32, ^next [200: ^call, 3: ^done]
^next:
  %signed = llvm.sext %byte : i8 to i32
  llvm.switch %signed : i32, ^done [200: ^call, 4: ^call]
^call:
  llvm.call @callee(%n) : (i32) -> i32
  llvm.br ^done
^done:
  llvm.return
}
