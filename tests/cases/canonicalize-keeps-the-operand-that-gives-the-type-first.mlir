// RUN: pyir-opt %s --canonicalize | FileCheck %s

// The result has the type of the left operand, so the constant cannot move to the right.
// CHECK:      "arith.muli"(%cst, %arg0)
// CHECK-NEXT: arith.muli %arg1, %cst
func.func @f(%unknown: tensor<?xi8>, %known: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>) {
  %c = arith.constant dense<3> : tensor<4xi8>
  %0 = "arith.muli"(%c, %unknown) : (tensor<4xi8>, tensor<?xi8>) -> tensor<4xi8>
  %1 = arith.muli %c, %known : tensor<4xi8>
  return %0, %1 : tensor<4xi8>, tensor<4xi8>
}
