// Work in a wider type than it is likely to need.
#include <fmt/core.h>

#include <cmath>

#include "analysis/advice/operators/model_work.h"

namespace wg::analysis::explain {
namespace {

// Of the 16-bit peak, forward and backward together.
constexpr double kFusedAttentionEfficiency = 0.28;
// For a product whose shapes are not known, and may be too small to fill the tensor cores.
constexpr double kMostSpeedUpByName = 8;

bool AnyMatches(std::initializer_list<std::string_view> patterns, std::string_view kernel) {
  return std::ranges::any_of(patterns, [&](auto pattern) { return Matches(pattern, kernel); });
}

// Empty if it is no product. Where no operator tells, the names of cuBLAS's and cuDNN's kernels do.
std::string_view TypeOfProduct(const SiteWork& one) {
  if (one.op.cost.has_flops() && !one.type().empty()) return one.type();
  if (AnyMatches({"*gemm*tf32*", "*tf32*gemm*", "nvjet*_sss_*"}, one.kernel)) return "tf32";
  if (AnyMatches({"*sgemm*", "*gemm_f32f32_f32f32*", "*_scudnn_*"}, one.kernel)) return "float32";
  return one.op.cost.has_flops() ? "unknown" : "";
}

double NarrowProductNs(const SiteWork& one) {
  const OperatorCost& cost = one.op.cost;
  if (cost.family == Family::kAttention)
    return one.ComputingNs(kFusedAttentionEfficiency * one.peaks.flops_16);
  // Both its arithmetic and its bytes go twice as fast.
  if (TypeOfProduct(one) == "tf32") return one.total_ns / 2;
  if (std::isnan(cost.flops + cost.bytes))
    return one.total_ns / std::min(one.peaks.flops_16 / one.peaks.flops_32, kMostSpeedUpByName);
  const double efficiency = cost.family == Family::kConvolution ? 0.5 : kProductEfficiency;
  return std::max(one.ComputingNs(efficiency * one.peaks.flops_16), one.MovingNs(cost.bytes / 2)) +
         one.launches * kLeastKernelNs;
}

// Work that is bound by memory, with half the bytes.
double HalfAsWideNs(const SiteWork& one) {
  return std::max(one.total_ns / 2, one.launches * kLeastKernelNs);
}

void AdviseOnFloats(const ModelWork& model, std::vector<Advice>& all) {
  NewTimes times;
  double products_ns = 0, in_tf32_ns = 0, chosen_ns = 0;
  bool of_pytorch = false;
  for (size_t i = 0; i < model.work.size(); ++i) {
    const SiteWork& one = model.work[i];
    const std::string_view type = TypeOfProduct(one);
    if (!type.empty()) products_ns += one.total_ns;
    if ((type != "float32" && type != "tf32") || one.range.starts_with("Optimizer.")) continue;
    // PyTorch multiplies matrices in TF32 only where the program has chosen that precision. So
    // those are no reason for this advice, though they gain from it.
    if (type == "tf32" && one.op.cost.family == Family::kMatrixProduct) chosen_ns += one.total_ns;
    times[i] = NarrowProductNs(one);
    in_tf32_ns += type == "tf32" ? one.total_ns : 0;
    of_pytorch |= one.op.cost.has_flops();
  }
  const double wide_ns = model.TimeOf(times);
  // The last layer or the loss of a 16-bit model may be in 32 bits on purpose.
  if (wide_ns - chosen_ns < model.total_ns / 10) return;
  const std::string share = model.ShareOf(times);
  for (size_t i = 0; i < model.work.size() && wide_ns > products_ns / 2; ++i) {
    const SiteWork& one = model.work[i];
    // Autocast keeps norms and losses in 32 bits. Activations take the type of the product before.
    if (one.op.cost.family == Family::kPointwise && one.type() == "float32" && !model.claimed[i])
      times[i] = HalfAsWideNs(one);
  }
  const bool in_tf32 = in_tf32_ns > wide_ns / 2;
  const bool of_jax = model.context.HasName("XlaModule:");
  const ApiWords& words = model.context.words();
  // Only NVIDIA's GPUs all have TF32.
  const bool offers_tf32 = !in_tf32 && words.api == "cuda";
  std::string cure;
  if (of_pytorch) {
    cure = fmt::format(
        "Run the forward pass under torch.autocast(\"{}\", dtype=torch.bfloat16){}",
        words.torch_device,
        offers_tf32 ? ", as this figure assumes. torch.set_float32_matmul_precision(\"high\") "
                      "gains most of it, in TF32, with a smaller loss of precision."
                    : ".");
  } else if (of_jax) {
    cure = offers_tf32
               ? "Ask for no highest precision, and cast the inputs and weights to jnp.bfloat16, "
                 "as this figure assumes. JAX's default precision alone gains most of it, in TF32."
               : "Give the layers dtype=jnp.bfloat16, or cast their inputs and weights to it.";
  } else {
    cure = fmt::format("Multiply 16-bit matrices with 32-bit sums, {}.", words.narrow_products);
  }
  model.Propose(
      {.kind = "precision",
       .title = "Compute in bfloat16",
       .evidence = fmt::format(
           "Matrix products and convolutions in float32 take {}. They run {}.", share,
           in_tf32 ? "in TF32, at half the rate of 16-bit types"
           // AMD's matrix cores take 32-bit inputs too.
           : words.api == "hip" ? "at a fraction of the matrix cores' rate for 16-bit types"
                                : fmt::format("without the {}", words.matrix_units)),
       .fix = fmt::format("{} This changes numerics: check the loss or the accuracy.", cure)},
      times, all);
}

// An operator with no formula, such as an FFT or a solver, computes in the type of its first input.
std::string_view FloatTypeOf(const Operator& op) {
  return !op.cost.type.empty() || op.inputs.empty() ? op.cost.type : op.inputs[0].type;
}

void AdviseOnDoubles(const ModelWork& model, std::vector<Advice>& all) {
  NewTimes times;
  double complex_ns = 0;
  for (size_t i = 0; i < model.work.size(); ++i) {
    const SiteWork& one = model.work[i];
    const std::string_view type = FloatTypeOf(one.op);
    const bool is_product =
        AnyMatches({"*dgemm*", "*zgemm*", "*gemm_f64f64*", "*_d884gemm*"}, one.kernel);
    const bool is_complex = type == "complex128";
    if (type != "float64" && !is_complex && !is_product) continue;
    complex_ns += is_complex ? one.total_ns : 0;
    // Where the data sheet has no figure, doubles run at 1/32 of the rate or less.
    const double slower =
        std::isnan(one.peaks.flops_64) ? 32 : one.peaks.flops_32 / one.peaks.flops_64;
    times[i] = is_product || one.op.cost.has_flops() ? one.total_ns / slower : HalfAsWideNs(one);
  }
  if (model.TimeOf(times) < model.total_ns / 10) return;
  const bool is_complex = complex_ns > model.TimeOf(times) / 2;
  const std::string_view wide = is_complex ? "complex128" : "float64";
  const std::string_view narrow = is_complex ? "complex64" : "float32";
  model.Propose(
      {.kind = "precision",
       .title = fmt::format("Compute in {}, not {}", narrow, wide),
       .evidence = fmt::format("Operators on {} take {}.", wide, model.ShareOf(times)),
       .fix = fmt::format("Convert the data to {}; NumPy's arrays are {} unless told otherwise. "
                          "This changes numerics: check that 7 digits are enough.",
                          narrow, wide)},
      times, all);
}

}  // namespace

void AdviseOnPrecision(ModelWork& model, std::vector<Advice>& all) {
  AdviseOnFloats(model, all);
  AdviseOnDoubles(model, all);
}

}  // namespace wg::analysis::explain
