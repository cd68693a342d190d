#include "symbols/cubin/opcodes.h"

#include <unordered_map>
#include "base/text.h"

namespace wg::symbols {
namespace {

struct Family {
  Operation operation;
  std::string_view opcodes;
};

constexpr Family kFamilies[] = {
    {{"load", "global"}, "LDG LDGSTS LDGMC UTMALDG UBLKCP UTMAPF UBLKPF"},
    {{"load", "shared"}, "LDS LDSM"},
    {{"load", "local"}, "LDL"},
    {{"constant", "constant"}, "LDC LDCU ULDC"},
    {{"load", "generic"}, "LD"},
    {{"load", "texture"}, "TEX TLD TLD4 TXD TXQ TMML SULD"},
    {{"store", "global"}, "STG UTMASTG"},
    {{"store", "shared"}, "STS STSM STAS"},
    {{"store", "local"}, "STL"},
    {{"store", "generic"}, "ST"},
    {{"store", "texture"}, "SUST"},
    {{"atomic", "global"}, "ATOMG RED REDG UTMAREDG UBLKRED"},
    {{"atomic", "shared"}, "ATOMS REDAS"},
    {{"atomic", "generic"}, "ATOM"},
    {{"atomic", "texture"}, "SUATOM SURED"},
    {{"fp32"},
     "FADD FADD2 FADD32I FCHK FFMA FFMA2 FFMA32I FMNMX FMNMX3 FMUL FMUL2 FMUL32I FSEL FSET FSETP "
     "FSWZADD"},
    {{"fp16"}, "HADD2 HADD2_32I HFMA2 HFMA2_32I HMNMX2 HMUL2 HMUL2_32I HSET2 HSETP2 VHMNMX"},
    {{"fp64"}, "DADD DFMA DMUL DSETP"},
    {{"special function"}, "MUFU"},
    {{"tensor"},
     "BMMA DMMA HMMA IMMA OMMA QMMA BGMMA HGMMA IGMMA QGMMA UTCHMMA UTCIMMA UTCOMMA UTCQMMA UTCCP "
     "LDTM STTM"},
    {{"integer"},
     "BMSK BREV FLO IABS IADD IADD3 IADD32I IDP IDP4A IMAD IMNMX IMUL IMUL32I ISCADD ISCADD32I "
     "ISETP LEA LOP LOP3 LOP32I POPC SHF SHL SHR VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX "
     "VIMNMX3"},
    {{"conversion"}, "F2F F2FP F2I F2IP FRND I2F I2FP I2I I2IP"},
    {{"move"}, "MOV MOV32I MOVM PRMT SEL SGXT P2R R2P PLOP3 PSETP S2R CS2R S2UR R2UR LEPC BMOV"},
    {{"warp"}, "SHFL VOTE VOTEU MATCH REDUX CREDUX ELECT"},
    {{"synchronization"},
     "BAR MEMBAR FENCE ERRBAR CGAERRBAR DEPBAR LDGDEPBAR ARRIVES SYNCS WARPGROUP WARPSYNC CCTL "
     "NANOSLEEP UCGABAR_ARV UCGABAR_WAIT UTCBAR"},
    {{"control"}, "BSSY BREAK BPT NOP YIELD"},
    {{"control", "", Flow::kEndsBlock}, "BSYNC CALL"},
    {{"control", "", Flow::kBranches}, "BRA BRX BRXU JMP JMX JMXU"},
    {{"control", "", Flow::kLeaves}, "EXIT RET KILL"},
};

}  // namespace

Operation OperationOf(std::string_view opcode) {
  static const auto kOperations = [] {
    std::unordered_map<std::string_view, Operation> operations;
    for (auto [operation, opcodes] : kFamilies) {
      while (!opcodes.empty()) operations[TakeUntil(opcodes, ' ')] = operation;
    }
    return operations;
  }();
  if (const auto found = kOperations.find(opcode); found != kOperations.end()) return found->second;
  return {opcode.starts_with('U') ? "uniform" : "other"};
}

}  // namespace wg::symbols
