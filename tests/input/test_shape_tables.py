"""--shapes reads the tables of tuners and profilers, and says what it leaves out of them."""
import harness

AITER = """\
cu_num,M,N,K,bias,dtype,outdtype,libtype,us
304,16,32,48,False,torch.bfloat16,torch.bfloat16,asm,1.5
256,16,32,48,True,torch.bfloat16,torch.float32,hipblaslt,1.024
304,16,32,48,False,torch.float8_e4m3fnuz,torch.bfloat16,asm,0
304,24,32,48,False,torch.float32,torch.float32,asm,inf
"""
BLAS_HEADER = "transA,transB,grouped_gemm,batch_count,m,n,k,lda,a_type,b_type,d_type,compute_type\n"
HIPBLASLT = f"""\
hipBLASLt version: 100200
Is supported 2 / Total solutions: 2
[0]:{BLAS_HEADER}    T,N,0,1,16,32,48,48,bf16_r,bf16_r,f32_r,f32_r
    --Solution index: 7
[1]:{BLAS_HEADER}    N,T,0,3,16,32,48,16,f32_r,f32_r,f32_r,xf32_r
"""
CUTLASS = """\
Problem,Provider,Operation,m,n,k,A,B,C,batch_count,op_class,GFLOPs
1,CUTLASS,one_kernel,16,32,48,f16:row,f16:column,f32:column,1,tensorop,9.5
1,CUTLASS,another,16,32,48,f16:row,f16:column,f32:column,1,tensorop,8.5
2,CUTLASS,a_third,16,32,48,f32:column,f32:column,f32:column,2,simt,7.5
3,CUTLASS,a_fourth,16,32,48,f32:column,f32:row,f32:row,1,tensorop,7.5
"""
DEEPBENCH = """\
                  Running training benchmark
                         Times
------------------------------------------------------------------
    m       n      k      a_t     b_t      precision  time (usec)
     16     32     48      0      0        float          180
   1600      8     48      1      0         half          182
"""
TUNABLE_OP = """\
Validator,PT_VERSION,2.9.1
GemmAndBiasTunableOp_BFloat16_TN,tn_16_32_48_ld_48_48_16,Gemm_Hipblaslt_1,0.01
GemmStridedBatchedTunableOp_float_NN,nn_16_32_48_B_5_ld_16_48_16,Default,0.02
ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_TN,tn_16_32_48_ld_48_48_16_rw_1_bias_None
GemmTunableOp_Half_NT,nt_16_32_48
"""


class ShapeTables(harness.Case):
    def planned(self, text, *args, command="gemm"):
        (self.folder / "shapes.csv").write_text(text)
        done = self.gemmbench(command, "-b", "cpu", "--shapes=shapes.csv", "--dry-run",
                              "--output=json", *args)
        self.said = done.stderr
        return [result["params"] for result in self.load(done.stdout)["results"]]

    def products(self, text, *args, **more):
        return [f"{each['m']}x{each['n']}x{each['k']} {each['dtype']} {each['layout']}"
                + (f" x{each['batch']}" if "batch" in each else "")
                for each in self.planned(text, *args, **more)]

    def test_aiter(self):
        self.assertEqual(self.products(AITER),
                         ["16x32x48 bf16 nn", "16x32x48 fp8 nn", "24x32x48 f32 nn"])
        self.assertEqual(self.said.count("cu_num, bias, outdtype, libtype, us"), 1)
        self.assertIn("4 rows hold 3 different products", self.said)
        self.assertEqual(self.products("B,M,N,K,q_dtype_w\n4, 16, 32, 48, torch.int8\n"),
                         ["16x32x48 i8 nn x4"])
        self.assertEqual(self.said, "")

    def test_a_column_major_product_keeps_its_bytes(self):
        self.assertEqual(self.products(HIPBLASLT), ["32x16x48 bf16 nt", "32x16x48 tf32 tn x3"])
        self.assertIn("m and n exchanged", self.said)
        self.assertIn("grouped_gemm, d_type, lda", self.said)
        self.assertEqual(self.products(CUTLASS),
                         ["32x16x48 f16 nt", "32x16x48 f32 nn x2", "16x32x48 tf32 tn"])
        self.assertEqual(self.products(DEEPBENCH), ["32x16x48 f32 nn", "8x1600x48 f16 nt"])
        self.assertIn("time (usec)", self.said)
        self.assertEqual(self.products(TUNABLE_OP), ["32x16x48 bf16 nt", "32x16x48 f32 nn x5",
                                                     "32x16x48 fp8 nt", "32x16x48 f16 tn"])
        self.assertIn("bias", self.said)

    def test_other_transposes_are_gemmbenchs_own(self):
        for text in ("m,n,k,layout\n16,32,48,TN\n", "m,n,k,transA,transB\n16,32,48,T,N\n",
                     "M;N;K;Trans A;Trans B\n16;32;48;TRUE;FALSE\n",
                     "m n k trans_a\n16 32 48 1\n"):
            self.assertEqual(self.products(text), ["16x32x48 f16 tn"])
            self.assertEqual(self.said, "")

    def test_an_option_takes_the_place_of_its_column(self):
        self.assertEqual(self.products(AITER + "1,8,8,8,0,torch.float8_e5m2\n", "--dtype=f64"),
                         ["16x32x48 f64 nn", "24x32x48 f64 nn", "8x8x8 f64 nn"])
        self.assertIn("--dtype takes the place", self.said)
        self.assertEqual(self.products(HIPBLASLT, "--layout=tt", "--batch=2"),
                         ["32x16x48 bf16 tt x2", "32x16x48 tf32 tt x2"])

    def test_an_empty_cell_has_the_default(self):
        text = "m,n,k,dtype\n8,8,8,f64\n16,8,8,\n"
        self.assertEqual(self.products(text), ["8x8x8 f64 nn", "16x8x8 f16 nn"])
        rotated = self.products(text, "--rotate", command="burn")
        self.assertEqual([each for each in rotated if each.startswith("8x")], ["8x8x8 f64 nn"])
        self.assertGreater(len(rotated), 2)

    def test_a_column_called_type_may_be_something_else(self):
        self.assertEqual(self.products("m,n,k,type\n8,8,8,bf16\n"), ["8x8x8 bf16 nn"])
        self.assertEqual(self.products("m,n,k,type\n8,8,8,prefill\n"), ["8x8x8 f16 nn"])
        self.assertIn("left out of the measurement: type", self.said)

    def test_rows_that_repeat_on_purpose_or_under_another_name_stay(self):
        self.assertEqual(len(self.planned("m,n,k\n8,8,8\n8,8,8\n")), 2)
        self.assertEqual([each["name"] for each in self.planned(
            ",Layer,m,n,k,us\n0,gate,8,8,8,1\n1,up,8,8,8,2\n2,up,8,8,8,3\n")], ["gate", "up"])

    def test_each_row_is_measured_as_it_says(self):
        (self.folder / "shapes.csv").write_text(
            "name,M,N,K,bias,dtype,batch,layout\nqkv,16,32,48,True,torch.bfloat16,3,nt\n")
        [result] = self.results("gemm", "-b", "cpu", "--shapes=shapes.csv", "--iterations=1")
        self.assert_measured(result)
        self.assertEqual([result["params"][key] for key in ("name", "dtype", "layout")],
                         ["qkv", "bf16", "nt"])
        self.assertEqual(result["work"], 2 * 16 * 32 * 48 * 3)

    def test_a_type_that_the_device_lacks_is_not_passed_over(self):
        (self.folder / "shapes.csv").write_text("m,n,k,dtype\n32,32,32,f32\n32,32,32,nvfp4\n")
        results = self.results("gemm", "-b", "cpu", "--shapes=shapes.csv", "--iterations=1",
                               "--engine=native", code=4)
        self.assertEqual([each["status"] for each in results], ["ok", "error"])

    def test_refusals_name_the_line_and_the_fix(self):
        for text, saying in [
                ("M,N,KK,bias\n8,8,8,0\n", ["line 1", "'k' is missing", "KK"]),
                ("m,n,k,dtype,dtype\n8,8,8,f16,f32\n", ["line 1", "twice"]),
                (AITER + "1,8,8,8,0,torch.float8_e5m2\n", ["line 6", "float8_e5m2", "--dtype"]),
                ("m,n,k,a_type,b_type\n8,8,8,f16_r,i8_r\n", ["line 2", "i8_r", "--dtype"]),
                ("m,n,k,transA\n8,8,8,maybe\n", ["line 2", "transA: 'maybe'"]),
                ("m,n,k,layout\n8,8,8,rcr\n", ["line 2", "'rcr'", "--layout"]),
                ("m,n,k,layout,transB\n8,8,8,nn,T\n", ["line 2", "disagree"]),
                ("B,m,n,k\n2.5,8,8,8\n", ["line 2", "whole number"]),
                ("m,n,k,us\n8,3000000000,8,1\n", ["line 2", "at most 2147483647"]),
                ("m,n,k,us\n8,1,536,8,1\n", ["line 2", "under no column"]),
                (TUNABLE_OP + "GemmTunableOp_Half_NT,nt_16\n", ["line 6", "TunableOp"]),
                ("Validator,PT_VERSION,2.9.1\n", ["no product"])]:
            (self.folder / "shapes.csv").write_text(text)
            self.refused("gemm", "--shapes=shapes.csv", "--dry-run", saying=["shapes.csv", *saying])

    def test_shard_does_not_drop_a_batch(self):
        (self.folder / "shapes.csv").write_text("B,M,N,K\n4,16,32,48\n")
        self.refused("shard", "-b", "cpu", "--shapes=shapes.csv", saying=["batch"])

    def test_a_table_of_limits_still_refuses_other_columns(self):
        (self.folder / "limits.csv").write_text("benchmark,min,bias\ngemm,1,0\n")
        self.refused("check", "--limits=limits.csv", saying=["unknown column 'bias'"])


if __name__ == "__main__":
    harness.main()
