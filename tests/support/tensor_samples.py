"""A use of each op of affine, linalg, tensor, vector, complex and bufferization, in several forms.

A sample is a function around one entry. It takes those of `ARGUMENTS` that the entry mentions, and
`$name` stands for the type of `%name`.
"""

import re

ARGUMENTS = {
    "i": "index",
    "j": "index",
    "x": "f32",
    "n": "i32",
    "b": "i1",
    "z": "complex<f32>",
    "t": "tensor<4x8xf32>",
    "tt": "tensor<8x4xf32>",
    "sq": "tensor<4x4xf32>",
    "row": "tensor<4xf32>",
    "open": "tensor<?x8xf32>",
    "any": "tensor<*xf32>",
    "ints": "tensor<3x1xi32>",
    "shape": "tensor<1xindex>",
    "tiles": "tensor<2x2x2x4xf32>",
    "t4": "tensor<2x3x3x5xf32>",
    "w4": "tensor<6x6x5x2xf32>",
    "image": "tensor<2x6x6x5xf32>",
    "w6": "tensor<6x6x1x1x2x5xf32>",
    "out4": "tensor<2x4x4x5xf32>",
    "m": "memref<4x8xf32>",
    "mm": "memref<4x4xf32>",
    "mb": "memref<2x4x4xf32>",
    "mr": "memref<4xf32>",
    "bytes": "memref<4x4xi8>",
    "mv": "memref<?x?xvector<4xf32>>",
    "m0": "memref<f32>",
    "tag": "memref<1xi32>",
    "v": "vector<4xf32>",
    "v0": "vector<f32>",
    "vv": "vector<4x8xf32>",
    "vs": "vector<[4]xf32>",
    "vq": "vector<4x4xf32>",
    "vi": "vector<4xi32>",
    "k": "vector<4xi1>",
    "kk": "vector<8x4xi1>",
}
ALIASES = """\
#ik = affine_map<(i, j, k) -> (i, k)>
#jk = affine_map<(i, j, k) -> (j, k)>
#ij = affine_map<(i, j, k) -> (i, j)>
#same = affine_map<(i, j) -> (i, j)>
#flip = affine_map<(i, j) -> (j, i)>
"""
_PRODUCT = 'indexing_maps = [#ik, #jk, #ij], iterator_types = ["parallel", "parallel", "reduction"]'

# Entries are separated by semicolons.
AFFINE = """
affine.apply affine_map<(d)[s] -> (d floordiv 2 + s)>(%i)[%j] {tag};
affine.min affine_map<(d) -> (d, 3)>(%i); affine.max affine_map<()[s] -> (s, 3)>()[%i];
affine.delinearize_index %i into (4, %j) : index, index;
affine.delinearize_index %i into (4) : index, index;
affine.linearize_index disjoint [%i, %j] by (4, %j) : index;
affine.linearize_index [%i, %j] by (8) : index;
affine.load %m[%i + %i mod 3, symbol(%j) - 1] {tag} : $m; affine.load %m0[] : $m0;
affine.store %x, %m[-%i, (%j + 1) ceildiv 2] : $m;
affine.vector_load %m[%i, 0] : $m, $v; affine.vector_store %v, %m[1, %i * 4] : $m, $v;
affine.prefetch %m[%i, 0], write, locality<3>, instr : $m;
affine.dma_start %m[%i, 0], %mm[0, symbol(%j)], %tag[0], %i, %i, %j : $m, $mm, $tag;
affine.dma_wait %tag[%i], %j : $tag;
affine.for %p = -1 to %i step 2 { affine.store %x, %mr[%p] : $mr } {tag};
affine.for %p = max affine_map<(d) -> (d, 0)>(%i) to min affine_map<()[s] -> (s, 9)>()[%j] {};
affine.for %p = 0 to 4 iter_args(%q = %x) -> f32 { affine.yield %q : f32 };
affine.if affine_set<(d)[s] : (d - s >= 0, d == 0)>(%i)[%j] {};
affine.if affine_set<(d) : (d >= 0)>(%i) -> f32 { affine.yield %x : f32 } else {
  affine.yield %x : f32 };
affine.parallel (%p, %q) = (0, max(%i, 1)) to (min(4, symbol(%j)), %i) step (1, 2) {};
affine.parallel (%p) = (0) to (4) reduce ("addf", "muli") -> (f32, i32) {
  affine.yield %x, %n : f32, i32 }
"""
TENSOR = """
tensor.empty(%i) : $open; tensor.splat %x[%i] : $open; tensor.splat %x : $t;
tensor.from_elements %x, %x : tensor<2x1xf32>;
tensor.concat dim(0) %t, %open : ($t, $open) -> tensor<?x8xf32>;
tensor.concat dim(1) %t, %sq : ($t, $sq) -> tensor<4x12xf32>;
tensor.generate %i { ^bb0(%p: index, %q: index): tensor.yield %x : f32 } : $open;
tensor.pad %t nofold low[1, %i] high[2, 0] { ^bb0(%p: index, %q: index): tensor.yield %x : f32 }
  : $t to tensor<7x?xf32>;
tensor.dim %open, %i : $open; tensor.rank %any : $any;
tensor.extract %t[%i, %j] : $t; tensor.insert %x into %t[%i, %j] : $t;
tensor.gather %t[%ints] gather_dims([0]) unique : ($t, $ints) -> tensor<3x8xf32>;
%g = tensor.empty() : tensor<3x1x8xf32>
tensor.scatter %g into %t[%ints] scatter_dims([0]) unique : (tensor<3x1x8xf32>, $t, $ints) -> $t;
tensor.cast %t : $t to $open; tensor.bitcast %row : $row to tensor<4xi32>;
tensor.collapse_shape %open [[0, 1]] : $open into tensor<?xf32>;
tensor.expand_shape %open [[0], [1, 2]] output_shape [%i, 2, 4] : $open into tensor<?x2x4xf32>;
tensor.reshape %t(%shape) : ($t, $shape) -> tensor<32xf32>;
tensor.extract_slice %t[1, %i] [1, 4] [1, 2] : $t to $row;
tensor.insert_slice %row into %t[%i, 2] [1, 4] [1, 1] : $row into $t;
scf.forall (%p) in (4) shared_outs(%q = %t) -> $t { scf.forall.in_parallel {
  tensor.parallel_insert_slice %row into %q[%p, 0] [1, 4] [1, 1] : $row into $t } }
"""
LINALG = f"""
linalg.generic {{{_PRODUCT}, doc = "d"}} ins(%t, %t : $t, $t) outs(%sq : $sq) attrs = {{tag}} {{
  ^bb0(%p: f32, %q: f32, %r: f32): %s = linalg.index 2 : index linalg.yield %p : f32 }} -> $sq;
linalg.generic {{indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}} outs(%m : $m)
  {{ ^bb0(%p: f32): linalg.yield %x : f32 }};
linalg.matmul {{cast = #linalg.type_fn<cast_unsigned>}} ins(%bytes, %bytes : $bytes, $bytes)
  outs(%mm : $mm);
linalg.matmul indexing_maps = [#ik, #jk, #ij] ins(%t, %t : $t, $t) outs(%sq : $sq) -> $sq;
linalg.contract indexing_maps = [#ik, #jk, #ij] ins(%m, %m : $m, $m) outs(%mm : $mm);
linalg.batch_matmul ins(%mb, %mb : $mb, $mb) outs(%mb : $mb);
linalg.batch_reduce_matmul ins(%mb, %mb : $mb, $mb) outs(%mm : $mm);
linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(%m, %m : $m, $m) outs(%m : $m);
linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [#flip, #same]
  ins(%tt : $tt) outs(%t : $t) -> $t;
linalg.fill ins(%x : f32) outs(%t : $t) {{tag}} -> $t;
linalg.copy ins(%bytes : $bytes) outs(%mm : $mm);
linalg.matvec ins(%mm, %mr : $mm, $mr) outs(%mr : $mr);
linalg.map {{ arith.addf {{fastmath = #arith.fastmath<fast>}} }} ins(%t, %t : $t, $t)
  outs(%t : $t);
linalg.map ins(%m : $m) outs(%m : $m) (%p: f32, %q: f32) {{ linalg.yield %p : f32 }};
linalg.reduce {{ arith.subf }} ins(%t : $t) outs(%row : $row) dimensions = [1];
linalg.reduce ins(%m, %m : $m, $m) outs(%mr, %mr : $mr, $mr) dimensions = [1]
  (%p: f32, %q: f32, %r: f32, %s: f32) {{ linalg.yield %p, %q : f32, f32 }};
linalg.transpose ins(%t : $t) outs(%tt : $tt) permutation = [1, 0] {{tag}};
linalg.broadcast ins(%mr : $mr) outs(%m : $m) dimensions = [1];
linalg.pack %t padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
  inner_tiles = [2, 4] into %tiles : $t -> $tiles;
linalg.unpack %tiles inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %t : $tiles -> $t;
linalg.softmax dimension(1) ins(%t : $t) outs(%t : $t) -> $t;
linalg.softmax dimension(0) ins(%m : $m) outs(%m : $m);
linalg.winograd_filter_transform fmr(F_4_3) ins(%t4 : $t4) outs(%w4 : $w4) -> $w4;
linalg.winograd_input_transform fmr(F_4_3) ins(%image : $image) outs(%w6 : $w6) -> $w6;
linalg.winograd_output_transform fmr(F_4_3) ins(%w6 : $w6) outs(%out4 : $out4) -> $out4
"""
VECTOR = f"""
vector.vscale; vector.step : vector<[4]xindex>; vector.fma %v, %v, %v : $v;
vector.from_elements %x, %x : vector<2x1xf32>; vector.to_elements %v : $v;
vector.extract %vv[1, %i] : f32 from $vv; vector.extract %vv[-1] : vector<8xf32> from $vv;
vector.extract %v0[] : f32 from $v0; vector.insert %v, %vq [%i] : $v into $vq;
vector.insert %x, %v0 [] : f32 into $v0;
vector.extract_strided_slice %vv {{offsets = [1], sizes = [2], strides = [1]}}
  : $vv to vector<2x8xf32>;
vector.insert_strided_slice %v, %vv {{offsets = [3, 4], strides = [1]}} : $v into $vv;
vector.scalable.extract %vs[4] : $v from $vs; vector.scalable.insert %v, %vs[0] : $v into $vs;
vector.broadcast %x : f32 to $vs; vector.broadcast %v : $v to $vq;
vector.shape_cast %vv : $vv to vector<32xf32>; vector.bitcast %vv : $vv to vector<4x16xf16>;
vector.transpose %vv, [1, 0] : $vv to vector<8x4xf32>;
vector.shuffle %v, %v [0, -1, 7] : $v, $v; vector.shuffle %v0, %v0 [1, 0] : $v0, $v0;
vector.interleave %vs, %vs : $vs -> vector<[8]xf32>;
vector.deinterleave %vv : $vv -> $vq;
vector.reduction <maxnumf>, %v, %x fastmath<nnan> : $v into f32;
vector.reduction <xor>, %vi : $vi into i32;
vector.multi_reduction <add>, %vv, %v [1] : $vv to $v;
vector.scan <mul>, %vv, %v {{inclusive = true, reduction_dim = 1 : i64}} : $vv, $v;
vector.outerproduct %v, %vs : $v, $vs;
vector.outerproduct %v, %x, %v {{kind = #vector.kind<mul>}} : $v, f32;
vector.contract {{{_PRODUCT}}} %vv, %vv, %vq : $vv, $vv into $vq;
vector.constant_mask [2, 4] : $kk; vector.create_mask %i, %j : $kk;
vector.mask %k {{ vector.reduction <add>, %v : $v into f32 }} : $k -> f32;
vector.mask %k, %v {{ vector.transfer_read %m[%i, %j], %x : $m, $v }} : $k -> $v;
vector.mask %k {{ vector.transfer_write %v, %m[%i, %j] : $v, $m }} : $k;
vector.load %m[%i, %j] {{nontemporal = true}} : $m, $v; vector.load %mv[%i, %j] : $mv, $v;
vector.store %v, %m[%i, %j] {{alignment = 8 : i64}} : $m, $v;
vector.maskedload %m[%i, %j], %k, %v : $m, $k, $v into $v;
vector.expandload %m[%i, %j], %k, %v : $m, $k, $v into $v;
vector.maskedstore %m[%i, %j], %k, %v : $m, $k, $v;
vector.compressstore %m[%i, %j], %k, %v : $m, $k, $v;
vector.gather %t[%i, %j] [%vi], %k, %v : $t, $vi, $k, $v into $v;
vector.scatter %m[%i, %j] [%vi], %k, %v : $m, $vi, $k, $v;
vector.scatter %t[%i, %j] [%vi], %k, %v : $t, $vi, $k, $v -> $t;
vector.transfer_read %t[%i, %j], %x, %kk {{in_bounds = [true, false], permutation_map = #flip}}
  : $t, $vv;
vector.transfer_read %m[%i, %j], %x {{permutation_map = affine_map<(i, j) -> (0, i)>}} : $m, $vq;
vector.transfer_read %mv[%i, %j], %v : $mv, $vq; vector.transfer_read %m0[], %x : $m0, $v0;
vector.transfer_write %v, %t[%i, %j], %k : $v, $t; vector.transfer_write %v0, %m0[] : $v0, $m0;
vector.type_cast %m : $m to memref<$vv>;
vector.print %v : $v punctuation <comma>; vector.print str "a"; vector.print punctuation <open>
"""
COMPLEX = """
complex.abs %z : $z; complex.angle %z : $z; complex.conj %z : $z; complex.cos %z : $z;
complex.exp %z : $z; complex.expm1 %z : $z; complex.im %z : $z; complex.log %z : $z;
complex.log1p %z : $z; complex.neg %z : $z; complex.re %z : $z; complex.rsqrt %z : $z;
complex.sign %z : $z; complex.sin %z : $z; complex.sqrt %z : $z; complex.tan %z : $z;
complex.tanh %z fastmath<nnan> : $z; complex.add %z, %z fastmath<fast> : $z;
complex.atan2 %z, %z : $z; complex.div %z, %z : $z; complex.eq %z, %z : $z;
complex.mul %z, %z : $z; complex.neq %z, %z : $z; complex.pow %z, %z : $z;
complex.sub %z, %z : $z; complex.powi %z, %n : $z, i32; complex.create %x, %x : $z;
complex.bitcast %z : $z to i64; complex.constant [1.0 : f32, -2.0 : f32] : $z
"""
BUFFERIZATION = """
bufferization.alloc_tensor(%i) {memory_space = 1} : $open;
bufferization.alloc_tensor() copy(%t) size_hint=%i : $t; bufferization.dealloc_tensor %t : $t;
bufferization.clone %m : $m to $m; bufferization.dealloc;
bufferization.dealloc (%m, %mr : $m, $mr) if (%b, %b) retain (%mm : $mm);
bufferization.materialize_in_destination %t in %t : ($t, $t) -> $t;
bufferization.materialize_in_destination %t in restrict writable %m : ($t, $m) -> ();
bufferization.to_buffer %t read_only : $t to $m;
bufferization.to_tensor %m restrict writable : $m to $t
"""


def in_function(body):
    names = [name for name in ARGUMENTS if re.search(rf"%{name}\b", body)]
    listed = ", ".join(f"%{name}: {ARGUMENTS[name]}" for name in names)
    body = re.sub(r"\$(\w+)", lambda name: ARGUMENTS[name[1]], body.strip())
    aliases = "".join(line for line in ALIASES.splitlines(True) if line.split()[0] in body)
    # The constant keeps an op whose syntax may go on from reading the function's terminator.
    return f"{aliases}func.func @f({listed}) {{\n{body}\n%end = arith.constant true\nreturn\n}}"


SAMPLES = [
    in_function(entry)
    for entries in (AFFINE, TENSOR, LINALG, VECTOR, COMPLEX, BUFFERIZATION)
    for entry in entries.split(";")
]
