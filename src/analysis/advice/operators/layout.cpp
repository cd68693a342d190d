// Tensors that lie in memory in another order than their kernels read them.
#include <fmt/core.h>

#include "analysis/advice/operators/model_work.h"

namespace wg::analysis::explain {
namespace {

// Of the memory's peak, by the bytes of the formula, for a batch norm of NHWC tensors.
constexpr double kBatchNormEfficiency = 0.45;
constexpr double kLeastStridedSpeedUp = 2;
// PyTorch leaves a depthwise convolution in 16 bits to cuDNN only if it is channels-last.
constexpr double kDepthwiseSpeedUp = 4;

// Whether neighbouring elements of its last dimension lie far apart, as in a transposed view.
bool IsStrided(const Input& tensor) {
  return !tensor.strides.empty() && tensor.strides.back() > 1 && tensor.sizes.back() > 1;
}

// Of the operators that read or copy a transposed view, if they did so in order.
NewTimes TimesInOrder(const ModelWork& model) {
  NewTimes times;
  for (size_t i = 0; i < model.work.size(); ++i) {
    const SiteWork& one = model.work[i];
    const OperatorCost& cost = one.op.cost;
    if (cost.family != Family::kPointwise && cost.family != Family::kCopy) continue;
    // Operands that all have the same strides are read in their own order.
    const auto strided = std::ranges::find_if(one.op.inputs, IsStrided);
    const auto differs = [&](const Input& other) {
      return other.sizes == strided->sizes && other.strides != strided->strides;
    };
    if (model.claimed[i] || strided == one.op.inputs.end() ||
        std::ranges::none_of(one.op.inputs, differs))
      continue;
    const double in_order_ns = one.MovingNs(cost.bytes) + one.launches * kLeastKernelNs;
    if (!(kLeastStridedSpeedUp * in_order_ns < one.total_ns)) continue;
    // Once the orders agree, a copy that only reordered is not needed.
    const bool only_reorders =
        one.op.name == "aten::copy_" && one.op.inputs[0].type == one.op.inputs[1].type;
    times[i] = only_reorders ? 0 : in_order_ns;
  }
  return times;
}

// cuDNN's tensor-core kernels work on NHWC, so it transposes other inputs and outputs around them.
void AdviseOnChannelsLast(ModelWork& model, std::vector<Advice>& all) {
  NewTimes times;
  double depthwise_ns = 0;
  for (size_t i = 0; i < model.work.size(); ++i) {
    const SiteWork& one = model.work[i];
    if (Matches("*conv_depthwise2d_*", one.kernel) && BytesOfType(one.type()) == 2) {
      times[i] = one.total_ns / kDepthwiseSpeedUp;
      depthwise_ns += one.total_ns;
    }
    if (!Matches("*nchwToNhwc*", one.kernel) && !Matches("*nhwcToNchw*", one.kernel)) continue;
    // Those of one dimension have no such format, and those in it already gain nothing.
    const std::vector<Input>& inputs = one.op.inputs;
    if (inputs.empty() || (inputs[0].sizes.size() >= 4 && !inputs[0].IsChannelsLast()))
      times[i] = 0;
  }
  if (model.TimeOf(times) < model.total_ns / 50) return;
  const std::string share = model.ShareOf(times);
  const bool of_pytorch = model.Main(times).op.name.starts_with("aten::");
  const std::string_view cause =
      depthwise_ns > model.TimeOf(times) / 2
          ? "Depthwise convolutions of NCHW tensors, which PyTorch does not leave to cuDNN,"
          : "cuDNN's transposes from NCHW to NHWC and back";
  // A model that permutes its images to NHWC by itself then has nothing to reorder.
  for (const auto& [index, new_ns] : depthwise_ns > 0 ? TimesInOrder(model) : NewTimes()) {
    if (model.work[index].op.inputs[0].sizes.size() != 4) continue;
    times[index] = new_ns;
    model.claimed[index] = true;
  }
  const size_t transposes = times.size();
  for (size_t i = 0; i < model.work.size(); ++i) {
    const SiteWork& one = model.work[i];
    if (!Matches("*batch_norm*", one.op.name) || one.op.inputs.empty()) continue;
    const Input& input = one.op.inputs[0];
    if (input.sizes.size() >= 4 && !input.IsChannelsLast() && BytesOfType(input.type) == 2)
      times[i] = one.MovingNs(one.op.cost.bytes) * kMemoryEfficiency / kBatchNormEfficiency;
  }
  model.Propose(
      {.kind = "layout",
       .title = "Keep the convolutions' tensors channels-last",
       .evidence =
           fmt::format("{} take {}.{}", cause, share,
                       times.size() > transposes ? " Batch norm is slower on NCHW too." : ""),
       .fix =
           of_pytorch
               ? "Call .to(memory_format=torch.channels_last) on the model and on each input "
                 "batch; for volumes, channels_last_3d. The last bits of the results may change."
               : "Store activations and filters as NHWC. The last bits of the results may change."},
      times, all);
}

void AdviseOnStrides(ModelWork& model, std::vector<Advice>& all) {
  const NewTimes times = TimesInOrder(model);
  if (model.TimeOf(times) < model.total_ns / 10) return;
  for (const auto& [index, new_ns] : times) model.claimed[index] = true;
  const SiteWork& main = model.Main(times);
  model.Propose(
      {.kind = "layout",
       .title = "Keep tensors in the order in which they are read",
       .evidence =
           fmt::format("Operators that read or copy a transposed view take {}. {} of {} reaches "
                       "{:.0f}% of the memory's speed.",
                       model.ShareOf(times), main.op.name, ShapesOf(main.op.inputs),
                       100 * kMemoryEfficiency * main.MovingNs(main.op.cost.bytes) / main.total_ns),
       .fix =
           "Store the tensor in the order that its user needs, or transpose it once, outside the "
           "loop, with .contiguous()."},
      times, all);
}

}  // namespace

void AdviseOnLayout(ModelWork& model, std::vector<Advice>& all) {
  AdviseOnChannelsLast(model, all);
  AdviseOnStrides(model, all);
}

}  // namespace wg::analysis::explain
