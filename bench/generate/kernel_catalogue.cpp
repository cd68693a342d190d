#include "generate/kernel_catalogue.h"

#include <fmt/core.h>

#include <array>

namespace wg::generate {

std::vector<KernelKind> KernelCatalogue() {
  constexpr std::array kFunctions{"add", "mul", "gelu", "silu", "copy_", "div", "sqrt", "fill_"};
  std::vector<KernelKind> kinds;
  for (int64_t variant = 0; variant < 24; ++variant) {
    const int64_t width = 256 * (variant + 1);
    const char* type = variant % 3 == 0 ? "float" : "c10::BFloat16";
    const std::string tensor = fmt::format("[[8,512,{0}],[8,512,{0}],[]]", width);
    kinds.push_back({fmt::format("sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x{}x64_"
                                 "warpgroupsize2x1x1_execute_segment_k_off_kernel__5x_cublas",
                                 16 * (variant + 1)),
                     "aten::mm", fmt::format("[[4096,{0}],[{0},1024]]", width),
                     9'000 + 2'500 * variant, 132, 384, 168, 196'608, true});
    for (int64_t i = 0; i < 3; ++i) {
      const char* function = kFunctions[(3 * variant + i) % kFunctions.size()];
      kinds.push_back(
          {fmt::format("void at::native::vectorized_elementwise_kernel<{0}, at::native::{1}_functor"
                       "<{2}>, std::array<char*, {3}ul> >(int, at::native::{1}_functor<{2}>, "
                       "std::array<char*, {3}ul>)",
                       2 << (variant / 8), function, type, i + 1),
           fmt::format("aten::{}", function), tensor, 1'500 + 300 * variant + 700 * i, 4 * width,
           128, 32, 0, false});
    }
    kinds.push_back({fmt::format("void at::native::(anonymous namespace)::layer_norm_kernel<{0}, "
                                 "{1}>(int, float, {0} const*, {0}*)",
                                 type, width),
                     "aten::native_layer_norm", tensor, 4'000 + 200 * variant, 4096, 128, 40, 24,
                     false});
    if (variant % 6 != 0) continue;
    kinds.push_back(
        {fmt::format("void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<{}, 128, 64, "
                     "4, cutlass::bfloat16_t>, true>(flash::Flash_fwd_params)",
                     32 * (variant / 6 + 1)),
         "aten::_flash_attention_forward", tensor, 90'000 + 4'000 * variant, 512, 128, 255, 49'152,
         false});
  }
  return kinds;
}

}  // namespace wg::generate
