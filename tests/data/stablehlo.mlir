// One use of each StableHLO and CHLO op that is not simply elementwise, as jaxlib accepts it.
!v = tensor<4xf32>
!s = tensor<f32>
!m = tensor<4x4xf32>
!i = tensor<i32>
!n = tensor<1xi32>
!x = tensor<1x4x4x1xf32>
!t = !stablehlo.token
func.func private @same(%v: !v) -> !v {
  return %v : !v
}
func.func @all(%v: !v, %s: !s, %m: !m, %i: !i, %n: !n, %x: !x, %p: tensor<4xi1>, %b: tensor<i1>, %g: tensor<2xi32>) {
  %c = stablehlo.constant {a.note} dense<[1, 2]> : tensor<2xi8>
  %0 = stablehlo.iota dim = 0 : !v
  %1 = stablehlo.dynamic_iota %n, dim = 0 : (!n) -> tensor<?xf32>
  %2 = stablehlo.complex %v, %v : tensor<4xcomplex<f32>>
  %3 = stablehlo.abs %2 : (tensor<4xcomplex<f32>>) -> !v
  %4 = stablehlo.real %2 : (tensor<4xcomplex<f32>>) -> !v
  %5 = stablehlo.imag %v : !v
  %6 = stablehlo.convert %v : (!v) -> tensor<4xi8>
  %7 = stablehlo.is_finite %v : (!v) -> tensor<4xi1>
  %8 = stablehlo.reduce_precision %v, format = e5m10 : !v
  %9 = stablehlo.compare LT, %v, %v, FLOAT : (!v, !v) -> tensor<4xi1>
  %10 = stablehlo.compare EQ, %i, %i : (!i, !i) -> tensor<i1>
  %11 = stablehlo.clamp %s, %v, %v : (!s, !v, !v) -> !v
  %12 = stablehlo.select %b, %v, %v : tensor<i1>, !v
  %13 = stablehlo.select %p, %v, %1 : (tensor<4xi1>, !v, tensor<?xf32>) -> !v
  %14 = stablehlo.add %v, %1 : (!v, tensor<?xf32>) -> !v
  %15 = stablehlo.reshape %m : (!m) -> !x
  %16 = stablehlo.transpose %m, dims = [1, 0] : (!m) -> !m
  %17 = stablehlo.broadcast %v, sizes = [4] : (!v) -> !m
  %18 = stablehlo.broadcast_in_dim %s, dims = [] : (!s) -> !m
  %19 = stablehlo.reverse %m, dims = [1] : !m
  %20 = stablehlo.slice %m [0:4:3, 1:2] : (!m) -> tensor<2x1xf32>
  %21 = stablehlo.dynamic_slice %m, %i, %i, sizes = [1, 2] : (!m, !i, !i) -> tensor<1x2xf32>
  %22 = stablehlo.dynamic_slice %s, sizes = [] : (!s) -> !s
  %23 = stablehlo.dynamic_update_slice %m, %21, %i, %i : (!m, tensor<1x2xf32>, !i, !i) -> !m
  %24 = stablehlo.concatenate %v, %v, dim = 0 : (!v, !v) -> tensor<8xf32>
  %25 = stablehlo.pad %v, %s, low = [-1], high = [2], interior = [1] : (!v, !s) -> tensor<8xf32>
  %26 = "stablehlo.gather"(%m, %n) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 4>}> : (!m, !n) -> !v
  %27 = stablehlo.bitcast_convert %v : (!v) -> tensor<4x4xi8>
  %28 = stablehlo.get_dimension_size %1, dim = 0 : (tensor<?xf32>) -> !i
  %29 = stablehlo.set_dimension_size %v, %i, dim = 0 : (!v, !i) -> tensor<?xf32, #stablehlo.bounds<4>>
  %30 = stablehlo.dynamic_reshape %m, %n : (!m, !n) -> tensor<?xf32>
  %31 = stablehlo.dynamic_broadcast_in_dim %s, %n, dims = [] {known_expanding_dimensions = array<i64>} : (!s, !n) -> tensor<?xf32>
  %32 = stablehlo.dynamic_pad %v, %s, %n, %n, %n : (!v, !s, !n, !n, !n) -> tensor<?xf32>
  %33 = stablehlo.real_dynamic_slice %v, %n, %n, %n : (!v, !n, !n, !n) -> tensor<?xf32>
  %34 = "stablehlo.dynamic_gather"(%m, %n, %g) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>}> : (!m, !n, tensor<2xi32>) -> tensor<?xf32>
  %35 = "stablehlo.torch_index_select"(%v, %i) <{batch_dims = 0 : i64, dim = 0 : i64}> : (!v, !i) -> !s
  %36 = stablehlo.dot %m, %v, precision = [HIGH, HIGHEST] : (!m, !v) -> !v
  %37 = stablehlo.dot_general %m, %m, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGH, DEFAULT] : (!m, !m) -> !v
  %38 = stablehlo.dot_general %m, %v, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!m, !v) -> !v
  %39 = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {stride = [1, 2], pad = [[1, 0], [0, 3]], lhs_dilate = [2, 1], rhs_dilate = [1, 1], reverse = [0, true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !x) -> tensor<1x5x2x1xf32>
  %pads = stablehlo.constant dense<0> : tensor<2x2xi32>
  %40 = "stablehlo.dynamic_conv"(%x, %x, %pads) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f]>, feature_group_count = 1 : i64}> : (!x, !x, tensor<2x2xi32>) -> tensor<1x1x1x1xf32>
  %41 = stablehlo.einsum %m, %v, config = "ij,j->i" : (!m, !v) -> !v
  %42 = stablehlo.unary_einsum %m, config = "ij->i" : (!m) -> !v
  %43 = stablehlo.fft %v, type = RFFT, length = [4] : (!v) -> tensor<3xcomplex<f32>>
  %44 = stablehlo.cholesky %m, lower = true : !m
  %45 = "stablehlo.triangular_solve"(%m, %m) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false}> : (!m, !m) -> !m
  %46 = "stablehlo.batch_norm_inference"(%m, %v, %v, %v, %v) <{epsilon = 0.5 : f32, feature_index = 1 : i64}> : (!m, !v, !v, !v, !v) -> !m
  %47:3 = "stablehlo.batch_norm_training"(%m, %v, %v) <{epsilon = 0.5 : f32, feature_index = 1 : i64}> : (!m, !v, !v) -> (!m, !v, !v)
  %48:3 = "stablehlo.batch_norm_grad"(%m, %v, %v, %v, %m) <{epsilon = 0.5 : f32, feature_index = 1 : i64}> : (!m, !v, !v, !v, !m) -> (!m, !v, !v)
  %49 = "stablehlo.if"(%b) ({ stablehlo.return %v : !v }, { stablehlo.return %0 : !v }) : (tensor<i1>) -> !v
  %50 = "stablehlo.case"(%i) ({ stablehlo.return %v : !v }) : (!i) -> !v
  %51:2 = stablehlo.while(%a = %v, %go = %b) : !v, tensor<i1> attributes {a.note}
    cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %a, %b : !v, tensor<i1> }
  stablehlo.while() cond { stablehlo.return %b : tensor<i1> } do { stablehlo.return }
  %52 = stablehlo.reduce(%m init: %s) applies stablehlo.maximum across dimensions = [0] : (!m, !s) -> !v
  %53:2 = stablehlo.reduce(%v init: %s), (%v init: %s) across dimensions = [0] {a.note} : (!v, !v, !s, !s) -> (!s, !s)
    reducer(%a0: !s, %b0: !s) (%a1: !s, %b1: !s) { stablehlo.return %a0, %b1 : !s, !s }
  %54 = "stablehlo.reduce_window"(%v, %s) <{window_dimensions = array<i64: 1>}> ({ ^r(%l: !s, %r: !s): stablehlo.return %l : !s }) : (!v, !s) -> !v
  %55 = "stablehlo.select_and_scatter"(%v, %v, %s) <{window_dimensions = array<i64: 1>}> ({ ^r(%l: !s, %r: !s): stablehlo.return %b : tensor<i1> }, { ^r(%l: !s, %r: !s): stablehlo.return %l : !s }) : (!v, !v, !s) -> !v
  %56 = "stablehlo.scatter"(%v, %n, %s) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({ ^r(%l: !s, %r: !s): stablehlo.return %r : !s }) : (!v, !n, !s) -> !v
  %57 = "stablehlo.sort"(%v) <{dimension = 0 : i64}> ({ ^r(%l: !s, %r: !s): stablehlo.return %b : tensor<i1> }) : (!v) -> !v
  %58 = "stablehlo.map"(%v) <{dimensions = array<i64: 0>}> ({ ^r(%l: !s): stablehlo.return %l : !s }) : (!v) -> !v
  %59 = stablehlo.tuple %v, %s : tuple<!v, !s>
  %60 = stablehlo.get_tuple_element %59[1] : (tuple<!v, !s>) -> !s
  %61:2 = stablehlo.optimization_barrier %v, %s : !v, !s
  stablehlo.optimization_barrier()
  %t = stablehlo.create_token : !t
  %62 = stablehlo.after_all %t, %t : !t
  %63 = stablehlo.replica_id : tensor<ui32>
  %64 = stablehlo.partition_id : tensor<ui32>
  %65 = stablehlo.rng %s, %s, %n, distribution = NORMAL : (!s, !s, !n) -> tensor<?xf32>
  %66:2 = stablehlo.rng_bit_generator %g, algorithm = THREE_FRY : (tensor<2xi32>) -> (tensor<2xi32>, tensor<2xui32>)
  %67 = stablehlo.custom_call @"a b"(%v) {api_version = 2 : i32, has_side_effect = true} : (!v) -> !v
  %68 = stablehlo.composite "my.same" %v {composite_attributes = {k = 1}, decomposition = @same} : (!v) -> !v
  %69 = stablehlo.composite "my.same" %v ({ stablehlo.return }) {decomposition = @same} : (!v) -> !v
  %70 = "stablehlo.all_gather"(%v) <{all_gather_dim = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>}> : (!v) -> !v
  %71 = "stablehlo.all_reduce"(%v) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<0> : tensor<1x1xi64>, use_global_device_ids}> ({ ^r(%l: !s, %r: !s): stablehlo.return %l : !s }) : (!v) -> !v
  %72 = "stablehlo.reduce_scatter"(%v) <{replica_groups = dense<0> : tensor<1x1xi64>, scatter_dimension = 0 : i64}> ({ ^r(%l: !s, %r: !s): stablehlo.return %l : !s }) : (!v) -> !v
  %73 = "stablehlo.all_to_all"(%v) <{concat_dimension = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>, split_count = 1 : i64, split_dimension = 0 : i64}> : (!v) -> !v
  %74 = "stablehlo.collective_broadcast"(%v) <{replica_groups = dense<0> : tensor<1x1xi64>}> : (!v) -> !v
  %75 = "stablehlo.cross-replica-sum"(%v) <{replica_groups = dense<0> : tensor<1x1xi64>}> : (!v) -> !v
  %76 = "stablehlo.async_start"(%v) ({ ^r(%l: !v):
    %moved = "stablehlo.collective_permute"(%l) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (!v) -> !v
    stablehlo.return %moved : !v
  }) : (!v) -> !stablehlo.future<tensor<4xf32>>
  %77 = "stablehlo.async_done"(%76) : (!stablehlo.future<tensor<4xf32>>) -> !v
  %78 = "stablehlo.send"(%v, %t) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true}> : (!v, !t) -> !t
  %79:2 = "stablehlo.recv"(%t) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 3>, is_host_transfer = true}> : (!t) -> (!v, !t)
  %80:2 = "stablehlo.infeed"(%t) <{infeed_config = "a"}> : (!t) -> (!v, !t)
  %81 = "stablehlo.outfeed"(%v, %t) <{outfeed_config = "a"}> : (!v, !t) -> !t
  %82 = chlo.constant dense<1.0> : !v
  %83 = "chlo.constant_like"(%v) <{value = 1.0 : f32}> : (!v) -> !v
  %84 = chlo.broadcast_compare %v, %s {comparison_direction = #chlo<comparison_direction LT>} : (!v, !s) -> tensor<4xi1>
  %85 = chlo.broadcast_select %b, %v, %s : (tensor<i1>, !v, !s) -> !v
  %86:2 = chlo.top_k(%v, k = 2) : !v -> (tensor<2xf32>, tensor<2xi32>)
  %groups = stablehlo.constant dense<0.0> : tensor<2x4x4xf32>
  %87 = "chlo.ragged_dot"(%m, %groups, %g) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (!m, tensor<2x4x4xf32>, tensor<2xi32>) -> !m
  %88:2 = chlo.scan(%v) inits (%s) dimension=0 attributes {is_reverse = true} { ^r(%l: !s, %r: !s): stablehlo.return %l, %r : !s, !s } : (!v, !s) -> (!v, !s)
  %89 = chlo.is_inf %v : !v -> tensor<4xi1>
  %90 = chlo.zeta %v, %v : !v, !v -> !v
  return
}
