// SPDX-License-Identifier: MIT
// ContextEn, FilterEn, PacketEn and TraceStop (EN-1 to EN-9).
// The outputs describe the core after this cycle's group; was_on_o describes it before.
module pt_enables (
  input  logic           clk_i,
  input  logic           rst_ni,
  input  pt_pkg::ctl_t   mode_i,
  input  logic [63:0]    cr3_match_i,
  input  logic           sync_i,     // TriggerEn, in the cycle of the opening PSB+
  input  logic           live_i,     // TriggerEn, from the cycle after it
  input  logic           begin_i,    // the first live cycle

  input  pmu_pkg::flow_e flow_i,
  input  logic           kernel_i,
  input  logic [63:0]    cr3_i,
  input  logic           filtered_i,
  input  logic           in_filter_i,
  input  logic           in_stop_i,

  output logic           context_en_o,
  output logic           filter_en_o,
  output logic           was_on_o,
  output logic           is_on_o,
  output logic           opens_o,  // with the opening PSB+: PacketEn will be 1 in the next cycle
  output logic           trace_stop_o
);
  logic in_filter_d, in_filter_q, context_q, redirected;

  logic unused_bits;
  assign unused_bits = ^{mode_i, cr3_i[11:0], cr3_match_i[11:0]};

  always_comb begin
    context_en_o = (sync_i || live_i) && (kernel_i ? mode_i.os : mode_i.user);
    if (mode_i.cr3_filter) context_en_o &= cr3_i[63:12] == cr3_match_i[63:12];
  end

  always_comb begin
    redirected = 1'b0;
    in_filter_d = 1'b0;
    trace_stop_o = 1'b0;
    if (live_i && mode_i.addr_cfg != '0) begin
      // Ranges are tested at taken branches and events only (EN-7).
      redirected = begin_i || pmu_pkg::is_transfer(flow_i);
      in_filter_d = context_en_o && (redirected || !context_q) ? in_filter_i : in_filter_q;
      trace_stop_o = context_en_o && in_stop_i && (redirected || flow_i == pmu_pkg::FLOW_MOV_CR3);
    end
  end

  assign filter_en_o = live_i && !trace_stop_o && (!filtered_i || in_filter_d);
  assign is_on_o = context_en_o && filter_en_o && mode_i.branch_en;

  always_comb begin
    opens_o = 1'b0;
    if (sync_i)
      opens_o = context_en_o && mode_i.branch_en && !in_stop_i && (!filtered_i || in_filter_i);
  end

  always_ff @(posedge clk_i) begin
    in_filter_q <= in_filter_d;
    context_q <= context_en_o;
    was_on_o <= rst_ni && is_on_o;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_trace_stop_ends_packets: assert (!(trace_stop_o && is_on_o));
    a_packets_need_the_trigger: assert (!is_on_o || context_en_o && live_i);
  end
`endif
endmodule
