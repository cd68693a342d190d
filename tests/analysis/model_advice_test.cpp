// Advice about a model's operators and its host's pauses. Each program's fixed form must not get
// it. How near the predictions come on a GPU is for bench/explain_accuracy.py to say.
#include "analysis/explain/explain.h"
#include "analysis/framework.h"

namespace wg::analysis {
namespace {

using StepOfModel = std::function<void(Framework&, bool fixed)>;

Report ExplainModel(const StepOfModel& step, bool fixed) {
  Framework torch;
  for (int i = 0; i < 30; ++i) {
    if (i == 12) torch.SetDetail(false);
    step(torch, fixed);
    torch.module = torch.library = "";
    torch.Run({"aten::argmax", "", 10 * kUs});
  }
  return Explain(torch.Finish());
}

// `line` is that of the fault. The saving must be what the fixed form gains, within a tenth.
Report ExpectAdvice(std::string_view kind, int line, const StepOfModel& step) {
  Report slow = ExplainModel(step, false);
  const Report fixed = ExplainModel(step, true);
  EXPECT_EQ(First(slow, "advice", "kind"), kind) << Shown(slow);
  EXPECT_EQ(First(slow, "advice", "where"), fmt::format("train.py:{}", line));
  const double gain_ns =
      Number(slow, "verdict", "baseline_step_ns") - Number(fixed, "verdict", "baseline_step_ns");
  EXPECT_NEAR(Number(slow, "advice", "step_saving_ns"), gain_ns, gain_ns / 10);
  EXPECT_THAT(Cells(fixed, "advice", {"kind"}), Not(HasSubstr(std::string(kind))));
  return slow;
}

// The times of these kernels are those that an H100 takes.
TEST(ModelAdvice, Precision) {
  const Report report = ExpectAdvice("precision", __LINE__ + 4, [](Framework& torch, bool fixed) {
    const std::string type = fixed ? "bfloat16" : "float32";
    const Framework::Op product{"aten::mm", fmt::format("{0}[4096,4096], {0}[4096,4096]", type),
                                (fixed ? 180 : 2700) * kUs};
    const int64_t forward = torch.Run(product);
    torch.Backward(forward, product), torch.Backward(forward, product);
  });
  EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("changes numerics"));
}

TEST(ModelAdvice, ProductsInTf32GainFromBfloat16ButAreNoReasonForIt) {
  const Framework::Op product{"aten::mm", "float32[4096,4096], float32[4096,4096]", 400 * kUs,
                              "gemm_tf32f32"};
  const auto advice = [&](int64_t other_ns) {
    return ExplainModel(
        [&](Framework& torch, bool) {
          torch.Run(product), torch.Run({"other", "", other_ns, "sgemm"});
        },
        false);
  };
  EXPECT_EQ(Cells(advice(5 * kUs), "advice", {"kind"}), "");
  EXPECT_NEAR(Number(advice(80 * kUs), "advice", "step_saving_ns"), (200 + 70) * kUs, 10 * kUs);
}

TEST(ModelAdvice, PrecisionOfAnOperatorWithNoFormula) {
  const Report report = ExpectAdvice("precision", __LINE__ + 2, [](Framework& torch, bool fixed) {
    const std::string inputs = fixed ? "complex64[32,1024,1024]" : "complex128[32,1024,1024]";
    torch.Run({"aten::_fft_c2c", inputs, (fixed ? 300 : 600) * kUs});
  });
  EXPECT_EQ(First(report, "advice", "title"), "Compute in complex64, not complex128");
}

TEST(ModelAdvice, Alignment) {
  const Report report = ExpectAdvice("alignment", __LINE__ + 4, [](Framework& torch, bool fixed) {
    const std::string inputs =
        fmt::format("bfloat16[8192,1024], bfloat16[1024,{}]{{1,1024}}", fixed ? 50304 : 50257);
    const Framework::Op product{"aten::mm", inputs, (fixed ? 1100 : 8500) * kUs};
    torch.Run(product);
  });
  EXPECT_EQ(First(report, "advice", "title"), "Pad the size 50257 to 50304");
}

TEST(ModelAdvice, LayoutOfConvolutions) {
  const Framework::Op transpose{"aten::cudnn_convolution", "bfloat16[128,64,112,112]", 400 * kUs,
                                "nchwToNhwcKernel"};
  ExpectAdvice("layout", __LINE__ + 1, [&](Framework& torch, bool fixed) {
    if (!fixed) torch.Run(transpose);
    torch.Run({"aten::cudnn_convolution", "", 270 * kUs});
  });
}

TEST(ModelAdvice, LayoutOfDepthwiseConvolutions) {
  ExpectAdvice("layout", __LINE__ + 3, [](Framework& torch, bool fixed) {
    const std::string inputs = "float16[128,128,56,56], float16[128,1,7,7]";
    const Framework::Op own{"aten::_conv_depthwise2d", inputs, 1800 * kUs, "conv_depthwise2d_f"};
    if (!fixed) torch.Run(own);
    if (fixed) torch.Run({"aten::cudnn_convolution", inputs, 400 * kUs});
  });
}

TEST(ModelAdvice, LayoutOfATransposedOperand) {
  const Framework::Op strided{"aten::add", "float32[8192,8192], float32[8192,8192]{1,8192}",
                              1200 * kUs};
  const Framework::Op in_order{"aten::add", "float32[8192,8192], float32[8192,8192]", 270 * kUs};
  ExpectAdvice("layout", __LINE__ + 1,
               [&](Framework& torch, bool fixed) { torch.Run(fixed ? in_order : strided); });
}

TEST(ModelAdvice, FusionNamesTheLibrarysModuleAndLine) {
  const Framework::Op pointwise{"aten::tanh", "bfloat16[32768,4096]", 180 * kUs};
  const Report report = ExpectAdvice("fusion", __LINE__ + 3, [&](Framework& torch, bool fixed) {
    torch.module = "Net/norm";
    torch.library = "/site-packages/models/llama.py";
    for (int i = 0; i < (fixed ? 1 : 6); ++i) torch.Run(pointwise);
  });
  EXPECT_EQ(First(report, "advice", "module"), "Net.norm");
  EXPECT_EQ(First(report, "advice", "library_line"), "/site-packages/models/llama.py:7");
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("in Net.norm, at llama.py:7"));
}

TEST(ModelAdvice, AChainGoesOnThroughANormOrAGather) {
  const std::string tensor = "bfloat16[65536,1024]";
  for (const char* name : {"aten::native_layer_norm", "aten::index", "aten::sort"}) {
    const Report report = ExplainModel(
        [&](Framework& torch, bool) {
          torch.Run({"aten::mul", tensor}), torch.Run({name, tensor});
          torch.Run({"aten::add", tensor});
        },
        false);
    EXPECT_EQ(Cells(report, "advice", {"kind"}), Matches("*sort", name) ? "" : "fusion\n") << name;
  }
}

TEST(ModelAdvice, FusionOfJaxOutsideJit) {
  const Framework::Op wrapped{"", "", 350 * kUs, "wrapped_add"};
  const Report report = ExpectAdvice("fusion", __LINE__ + 1, [&](Framework& jax, bool fixed) {
    for (int i = 0; i < (fixed ? 1 : 6); ++i) jax.Run(wrapped);
  });
  EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("jax.jit"));
}

TEST(ModelAdvice, Attention) {
  const Framework::Op softmax{"aten::_softmax", "bfloat16[8,16,2048,2048]", 1260 * kUs};
  ExpectAdvice("attention", __LINE__ + 4, [&](Framework& torch, bool fixed) {
    if (fixed) return void(torch.Run({"aten::_cudnn_attention_forward", "", 305 * kUs}));
    torch.Run({"aten::bmm", "bfloat16[128,2048,64], bfloat16[128,64,2048]", 420 * kUs});
    torch.Run({"aten::div", "bfloat16[8,16,2048,2048]", 710 * kUs});
    torch.Run(softmax);
    torch.Run({"aten::bmm", "bfloat16[128,2048,2048], bfloat16[128,2048,64]", 420 * kUs});
  });
}

TEST(ModelAdvice, Optimizer) {
  const std::string weights = "8*float32[150000000]";
  const Framework::Op pass{"aten::_foreach_mul_", weights, 450 * kUs};
  const Report report = ExpectAdvice("optimizer", __LINE__ + 3, [&](Framework& torch, bool fixed) {
    const int64_t start_ns = torch.now_ns;
    if (fixed) torch.Run({"aten::_fused_adamw_", weights, 1560 * kUs});
    for (int i = 0; i < 8 && !fixed; ++i) torch.Run(pass);
    if (!fixed)
      torch.Run({"aten::_foreach_addcdiv_", fmt::format("{0}, {0}, {0}", weights), 850 * kUs});
    torch.RangeSince("Optimizer.step#AdamW.step", start_ns);
  });
  EXPECT_EQ(First(report, "advice", "title"), "Give AdamW fused=True");
}

const Framework::Op kWork{"aten::linalg_eigh", "", 1000 * kUs};

TEST(ModelAdvice, AnUpdateLoopIsAnOptimizerOnlyAfterABackwardPass) {
  const int line = __LINE__ + 7;
  const auto step = [](Framework& torch, bool fixed, bool trains) {
    const Framework::Op product{"aten::mm", "bfloat16[512,512], bfloat16[512,512]", 5 * kUs};
    const int64_t forward = torch.Run(product);
    for (int i = 0; i < 12 && trains; ++i) torch.Backward(forward, product);
    for (int i = 1; i <= 100 && !fixed; ++i) {
      const Framework::Op add{"aten::add_", fmt::format("float32[{0}], float32[{0}]", i), 2 * kUs};
      torch.Run(add);
    }
    if (fixed) torch.Run({"aten::_foreach_add_", "100*float32[5050], 100*float32[5050]", 3 * kUs});
  };
  const Report report = ExpectAdvice(
      "optimizer", line, [&](Framework& torch, bool fixed) { step(torch, fixed, true); });
  EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("torch._foreach_"));
  const Report serving =
      ExplainModel([&](Framework& torch, bool) { step(torch, false, false); }, false);
  EXPECT_THAT(Cells(serving, "advice", {"kind"}), Not(HasSubstr("optimizer")));
}

TEST(ModelAdvice, ALoopThatChecksTheGradientsIsNoOptimizer) {
  const Report report = ExplainModel(
      [](Framework& torch, bool) {
        const Framework::Op product{"aten::mm", "bfloat16[512,512], bfloat16[512,512]", 5 * kUs};
        const int64_t forward = torch.Run(product);
        for (int i = 0; i < 12; ++i) torch.Backward(forward, product);
        for (int i = 1; i <= 50; ++i) {
          torch.Run({"aten::abs", fmt::format("float32[{}]", i), 2 * kUs});
          torch.Read("aten::is_nonzero");
        }
      },
      false);
  EXPECT_EQ(First(report, "advice", "kind"), "needless_sync");
  EXPECT_THAT(Cells(report, "advice", {"kind"}), Not(HasSubstr("optimizer")));
}

TEST(HostAdvice, GarbageCollection) {
  const Report report =
      ExpectAdvice("garbage_collection", __LINE__ + 3, [](Framework& torch, bool fixed) {
        torch.Run(kWork), torch.Read("aten::item");
        const int64_t start_ns = torch.now_ns;
        if (!fixed) torch.Pause(20 * kMs), torch.RangeSince("garbage collection", start_ns);
      });
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("while the host was collecting garbage"));
}

TEST(HostAdvice, Compilation) {
  const Report report = ExpectAdvice("compilation", __LINE__ + 2, [](Framework& torch, bool fixed) {
    torch.Run(kWork), torch.Read("aten::item");
    if (!fixed) torch.Pause(50 * kMs, "/site-packages/torch/_dynamo/convert_frame.py", "_compile");
  });
  EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("TORCH_LOGS=recompiles"));
}

TEST(HostAdvice, CompilingAtTheStartIsNoFault) {
  for (const int64_t seconds : {2, 20}) {
    int steps = 0;
    const Report report = ExplainModel(
        [&](Framework& torch, bool) {
          torch.Run(kWork);
          if (steps++ == 0)
            torch.Pause(seconds * 1000 * kMs, "/site-packages/triton/compiler/compiler.py",
                        "compile");
        },
        false);
    EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("(mostly compiling)"));
    EXPECT_EQ(Cells(report, "advice", {"kind", "step_saving_ns"}),
              seconds == 2 ? "" : "compilation,\n");
  }
}

TEST(HostAdvice, ALoadAtTheStartFollowsCompilingOnlyIfSamplesSaySo) {
  for (const std::string file :
       {"/site-packages/triton/compiler/compiler.py", "/site-packages/cudnn.py"}) {
    int steps = 0;
    const Report report = ExplainModel(
        [&](Framework& torch, bool) {
          torch.Run(kWork);
          if (steps++ == 0) torch.Pause(20'000 * kMs, file, "prepare"), torch.LoadModule();
        },
        false);
    EXPECT_EQ(Cells(report, "advice", {"kind"}),
              file.ends_with("compiler.py") ? "compilation\n" : "");
  }
}

TEST(HostAdvice, BlockingIo) {
  ExpectAdvice("blocking_io", __LINE__ + 2, [](Framework& torch, bool fixed) {
    torch.Run(kWork), torch.Read("aten::item");
    if (!fixed) torch.Pause(20 * kMs, "", "", "write");
  });
}

TEST(HostAdvice, ATensorThatIsOnlyFilledBelongsOnTheGpu) {
  for (const bool in_loader : {false, true}) {
    const Report report = ExplainModel(
        [&](Framework& torch, bool) {
          const int64_t start_ns = torch.now_ns;
          torch.Upload("aten::randn", 20 * kMs);
          if (in_loader) torch.RangeSince("enumerate(DataLoader)#__next__", start_ns);
          torch.Run(kWork), torch.Read("aten::item");
        },
        false);
    EXPECT_EQ(First(report, "advice", "kind"), "input_pipeline");
    EXPECT_THAT(First(report, "advice", "fix"), HasSubstr(in_loader ? "num_workers" : "device="));
  }
}

TEST(HostAdvice, OtherWorkIsNamedByItsFunction) {
  const Report report = ExplainModel(
      [](Framework& torch, bool) {
        torch.Run(kWork), torch.Read("aten::item");
        torch.Pause(20 * kMs, "/site-packages/text.py", "tokenize");
      },
      false);
  EXPECT_EQ(First(report, "advice", "kind"), "host_work");
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("of that is in tokenize (text.py:7)"));
}

TEST(HostAdvice, ASyncIsToldByItsOperator) {
  const Report report = ExplainModel(
      [](Framework& torch, bool) {
        torch.library = "/site-packages/models/llama.py";
        torch.Run({"aten::gt", "", 60 * kUs}), torch.Read("aten::index");
      },
      false);
  EXPECT_EQ(First(report, "advice", "kind"), "needless_sync");
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("in aten::index"));
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("The library's line is llama.py:7"));
  EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("boolean mask"));
}

TEST(HostAdvice, TheCureForAMaskAlsoRemovesTheLaunchesThatCountIt) {
  const Report report =
      ExpectAdvice("needless_sync", __LINE__ + 3, [](Framework& torch, bool fixed) {
        const Framework::Op count{"aten::nonzero", "bool[4096]", 2 * kUs};
        for (int i = 0; i < 3 && !fixed; ++i) torch.Run(count);
        if (!fixed) torch.Read("aten::nonzero");
        torch.Run({"aten::where", "", 2 * kUs});
      });
  EXPECT_EQ(First(report, "advice", "title"), "Avoid the wait in aten::nonzero");
}

TEST(ModelVerdict, NamesOperatorsFlopsAndMfu) {
  const Report report = ExplainModel(
      [](Framework& torch, bool) {
        torch.Run({"aten::mm", "bfloat16[4096,4096], bfloat16[4096,4096]", 188 * kUs});
      },
      false);
  EXPECT_THAT(
      First(report, "verdict", "text"),
      HasSubstr(
          "By operator, in these steps: aten::mm 95%, aten::argmax 5.1%. A step computes 137.44 "
          "GFLOP, for an MFU of 69%."));
}

}  // namespace
}  // namespace wg::analysis
