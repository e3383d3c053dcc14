// The folders and patterns of memref ops.
// RUN: pyir-opt %s --canonicalize=test-convergence=true | FileCheck %s

// CHECK-LABEL: @sizes(
// CHECK:         return %arg0, %c5, %c2
func.func @sizes(%n: index) -> (index, index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %m = memref.alloc(%n) : memref<?x5xf32>
  %any = memref.cast %m : memref<?x5xf32> to memref<*xf32>
  %rows = memref.dim %any, %zero : memref<*xf32>
  %columns = memref.dim %any, %one : memref<*xf32>
  %rank = memref.rank %any : memref<*xf32>
  return %rows, %columns, %rank : index, index, index
}

// CHECK-LABEL: @missing_dimension(
// CHECK:         memref.dim
func.func @missing_dimension(%m: memref<4xf32>) -> index {
  %one = arith.constant 1 : index
  %size = memref.dim %m, %one : memref<4xf32>
  return %size : index
}

// CHECK-LABEL: @reshaped_size_is_read_before_it_changes(
// CHECK:         %0 = memref.load %arg1[%c1]
// CHECK-NEXT:    %1 = arith.index_cast %0
// CHECK-NEXT:    memref.store
// CHECK-NEXT:    return %1
func.func @reshaped_size_is_read_before_it_changes(%m: memref<*xf32>, %s: memref<2xi32>, %x: i32) -> index {
  %one = arith.constant 1 : index
  %r = memref.reshape %m(%s) : (memref<*xf32>, memref<2xi32>) -> memref<?x?xf32>
  memref.store %x, %s[%one] : memref<2xi32>
  %size = memref.dim %r, %one : memref<?x?xf32>
  return %size : index
}

// CHECK-LABEL: @casts(
// CHECK-NEXT:    memref.load %arg0[%arg1] : memref<4xf32>
// CHECK-NEXT:    return %arg0, %0
func.func @casts(%m: memref<4xf32>, %i: index) -> (memref<4xf32>, f32) {
  %open = memref.cast %m : memref<4xf32> to memref<?xf32>
  %back = memref.cast %open : memref<?xf32> to memref<4xf32>
  %x = memref.load %open[%i] : memref<?xf32>
  memref.copy %back, %m : memref<4xf32> to memref<4xf32>
  return %back, %x : memref<4xf32>, f32
}

// One cast between these two types would not verify.
// CHECK-LABEL: @contradicting_casts(
// CHECK-NEXT:    memref.cast
// CHECK-NEXT:    memref.cast
func.func @contradicting_casts(%m: memref<1xf32>) -> memref<1xf32, strided<[2]>> {
  %open = memref.cast %m : memref<1xf32> to memref<1xf32, strided<[?]>>
  %other = memref.cast %open : memref<1xf32, strided<[?]>> to memref<1xf32, strided<[2]>>
  return %other : memref<1xf32, strided<[2]>>
}

// CHECK-LABEL: @allocations(
// CHECK:         %alloc = memref.alloc() {alignment = 8 : i64} : memref<3xf32>
// CHECK-NEXT:    %cast = memref.cast %alloc
// CHECK-NEXT:    memref.alloc(%c-1)
// CHECK-NEXT:    return
func.func @allocations(%x: f32, %i: index) -> (memref<?xf32>, memref<?xf32>) {
  %three = arith.constant 3 : index
  %negative = arith.constant -1 : index
  %known = memref.alloc(%three) {alignment = 8} : memref<?xf32>
  %wrong = memref.alloc(%negative) : memref<?xf32>
  %unread = memref.alloc() : memref<3xf32>
  memref.store %x, %unread[%i] : memref<3xf32>
  memref.dealloc %unread : memref<3xf32>
  return %known, %wrong : memref<?xf32>, memref<?xf32>
}

// CHECK-LABEL: @scopes(
// CHECK-NEXT:    memref.store
// CHECK-NEXT:    memref.alloca_scope
func.func @scopes(%x: f32, %m: memref<f32>) {
  memref.alloca_scope { memref.store %x, %m[] : memref<f32> }
  memref.alloca_scope {
    %cell = memref.alloca() : memref<f32>
    memref.copy %m, %cell : memref<f32> to memref<f32>
  }
  return
}

!any = memref<?xf32, strided<[?], offset: ?>>

// A slice that would be out of bounds may never run, so it must stay valid.
// CHECK-LABEL: @slices(
// CHECK:         memref.subview %arg0[2] [2] [2] : memref<8xf32> to memref<2xf32, strided<[2], offset: 2>>
// CHECK:         memref.subview %arg0[%c9] [%c2] [%c2]
func.func @slices(%m: memref<8xf32>) -> (!any, !any) {
  %two = arith.constant 2 : index
  %nine = arith.constant 9 : index
  %inside = memref.subview %m[%two] [%two] [%two] : memref<8xf32> to !any
  %outside = memref.subview %m[%nine] [%two] [%two] : memref<8xf32> to !any
  return %inside, %outside : !any, !any
}

// CHECK-LABEL: @strides_tell_which_dimension_is_dropped(
// CHECK-NEXT:    to memref<1x3xf32, strided<[6, 1], offset: 24>>
func.func @strides_tell_which_dimension_is_dropped(%m: memref<2x4x6xf32>) -> memref<1x3xf32, strided<[6, 1], offset: ?>> {
  %one = arith.constant 1 : index
  %part = memref.subview %m[%one, 0, 0] [1, 1, 3] [1, 1, 1] : memref<2x4x6xf32> to memref<1x3xf32, strided<[6, 1], offset: ?>>
  return %part : memref<1x3xf32, strided<[6, 1], offset: ?>>
}

// CHECK-LABEL: @reassembled(
// CHECK:         %[[MIXED:.*]] = memref.reinterpret_cast %arg0
// CHECK-NEXT:    return %arg0, %[[MIXED]]
func.func @reassembled(%m: !any) -> (!any, !any) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : !any -> memref<f32>, index, index, index
  %same = memref.reinterpret_cast %base to offset: [%offset], sizes: [%size], strides: [%stride] : memref<f32> to !any
  %mixed = memref.reinterpret_cast %base to offset: [%offset], sizes: [%stride], strides: [%size] : memref<f32> to !any
  return %same, %mixed : !any, !any
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT:    memref.expand_shape %arg0 {{.*}} output_shape [2, 2, 3] : memref<12xf32> into memref<2x2x3xf32>
// CHECK-NEXT:    memref.cast
// CHECK-NEXT:    return
func.func @reshapes(%m: memref<12xf32>) -> memref<?x2x3xf32> {
  %four = arith.constant 4 : index
  %open = memref.cast %m : memref<12xf32> to memref<?xf32>
  %rows = memref.expand_shape %open [[0, 1]] output_shape [%four, 3] : memref<?xf32> into memref<?x3xf32>
  %cube = memref.expand_shape %rows [[0, 1], [2]] output_shape [2, 2, 3] : memref<?x3xf32> into memref<?x2x3xf32>
  return %cube : memref<?x2x3xf32>
}

// A dynamic size cannot be split into static ones alone.
// CHECK-LABEL: @output_shape_says_more_than_the_type(
// CHECK:         output_shape [2, 2, 3] : memref<?x3xf32> into memref<?x2x3xf32>
func.func @output_shape_says_more_than_the_type(%m: memref<?xf32>, %n: index) -> memref<?x2x3xf32> {
  %rows = memref.expand_shape %m [[0, 1]] output_shape [%n, 3] : memref<?xf32> into memref<?x3xf32>
  %cube = memref.expand_shape %rows [[0, 1], [2]] output_shape [2, 2, 3] : memref<?x3xf32> into memref<?x2x3xf32>
  return %cube : memref<?x2x3xf32>
}
