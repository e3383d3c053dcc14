// A module's body is a graph region, where a view can be a view of itself.
// RUN: pyir-opt %s --canonicalize=test-convergence=true | FileCheck %s
// RUN: pyir-opt %s --canonicalize="test-convergence=true top-down=false" | FileCheck %s

// CHECK: "ext.use"
%i = "ext.index"() : () -> index
%a = memref.cast %d : memref<?xf32> to memref<2xf32>
%b = memref.cast %a : memref<2xf32> to memref<?xf32>
%c = memref.cast %b : memref<?xf32> to memref<3xf32>
%d = memref.cast %c : memref<3xf32> to memref<?xf32>
%x = memref.load %a[%i] : memref<2xf32>
%flat = memref.collapse_shape %square [[0, 1]] : memref<1x1xf32> into memref<1xf32>
%square = memref.expand_shape %flat [[0, 1]] output_shape [1, 1] : memref<1xf32> into memref<1x1xf32>
%same = memref.collapse_shape %same [[0]] : memref<1xf32> into memref<1xf32>
%cell = memref.collapse_shape %same [] : memref<1xf32> into memref<f32>
%p = memref.assume_alignment %q, 4 : memref<?xf32>
%q = memref.assume_alignment %p, 8 : memref<?xf32>
%size = memref.dim %q, %i : memref<?xf32>
%scope = memref.alloca_scope -> f32 { memref.alloca_scope.return %scope : f32 }
"ext.use"(%x, %flat, %cell, %size, %scope) : (f32, memref<1xf32>, memref<f32>, index, f32) -> ()
