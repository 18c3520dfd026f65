// SPDX-License-Identifier: MIT
// RTIT_CTL, RTIT_STATUS and RTIT_CR3_MATCH, and the decision to fault for every trace MSR
// (MSR-7 to MSR-13). The output pointers live in pt_output, the ranges in pt_ranges, and
// PacketByteCnt and PendPSB in pt_psb_counter.
module pt_regs (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  pt_pkg::caps_t     caps_i,
  input  pt_pkg::legal_t    legal_i,
  input  pmu_pkg::errata_t  errata_i,
  input  logic              lag_i,

  input  pmu_pkg::msr_req_t msr_i,
  input  logic [63:0]       msr_wdata_i,
  output logic              msr_accept_o,
  output logic [63:0]       msr_rdata_o,

  output logic              write_base_o,
  output logic              write_mask_ptrs_o,
  output logic              write_range_o,
  output logic              write_status_o,
  input  pmu_pkg::phys_t    base_i,
  input  logic [24:0]       index_i,
  input  logic [31:0]       offset_i,
  input  pmu_pkg::ip_t      range_i,  // the bound that msr_i names

  input  pt_pkg::phase_e    phase_i,
  output logic              trace_en_o,
  output logic              trigger_en_o,
  output pt_pkg::ctl_t      mode_o,      // CTL as last enabled: a flush still runs under it
  output logic [16:0]       psb_mask_o,  // its PSB period in bytes, less 1
  output logic [63:0]       cr3_match_o,
  input  logic              context_en_i,
  input  logic              filter_en_i,
  input  logic              stopped_i,
  input  logic              error_i,

  input  logic [16:0]       byte_count_i,
  input  logic              pend_psb_i,
  input  logic              int_filled_i,
  output logic              pmi_o
);
  localparam logic [31:0] OutputBase = 32'h560;
  localparam logic [31:0] OutputMaskPtrs = 32'h561;
  localparam logic [31:0] Ctl = 32'h570;
  localparam logic [31:0] Status = 32'h571;
  localparam logic [31:0] Cr3Match = 32'h572;
  localparam logic [31:0] Addr0A = 32'h580;

  pt_pkg::ctl_t ctl_q, written;
  logic stopped_q, error_q, pend_pmi_q;
  logic [1:0] enables_q;  // ContextEn and FilterEn, as a STOP or an error froze them (EN-3)
  logic write_ctl, write_cr3_match, ctl_legal, legal;
  logic [63:0] status, stale_base_q, stale_mask_ptrs_q, stale_status_q;

  assign written = msr_wdata_i;
  assign trace_en_o = ctl_q.trace_en;
  assign trigger_en_o = ctl_q.trace_en && !stopped_q && !error_q;

  logic unused_bits;
  assign unused_bits = ^{caps_i.core_ratio, caps_i.multi_entry, errata_i, msr_i.rdpmc, msr_i.pce};

  // ---------------------------------------------------------------------------------------
  // Access

  always_comb begin
    ctl_legal = 1'b0;
    if (msr_i.write) begin
      ctl_legal = {written.reserved63, written.reserved54, written.reserved30,
                   written.reserved23, written.reserved18, written.fabric_en} == '0
          && (caps_i.psb_cyc ? legal_i.cyc_thresh[written.cyc_thresh]
                               && legal_i.psb_freq[written.psb_freq]
                             : {written.cyc_en, written.cyc_thresh, written.psb_freq} == '0)
          && (caps_i.mtc ? legal_i.mtc_freq[written.mtc_freq]
                         : {written.mtc_en, written.mtc_freq} == '0)
          && (caps_i.power_events || !written.pwr_evt_en)
          && (caps_i.ptwrite || !(written.ptw_en || written.fup_on_ptw))
          && (caps_i.cr3_filter || !written.cr3_filter)
          && (caps_i.topa || !written.topa)
          && (caps_i.event_trace || !written.event_en)
          && (caps_i.tnt_disable || !written.dis_tnt)
          && (caps_i.preservation || !written.inject_psb_pmi);
      for (int n = 0; n < 4; n++) begin
        if (msr_wdata_i[32+4*n+:4] > (caps_i.ip_filter && 3'(n) < caps_i.ranges ? 4'd2 : 4'd0))
          ctl_legal = 1'b0;
      end
      if (written.trace_en) begin
        if (ctl_q.trace_en && written != ctl_q) ctl_legal = 1'b0;  // MSR-11
        if (!written.topa && !caps_i.single_range) ctl_legal = 1'b0;  // MSR-12
        if (!written.branch_en && errata_i.bdm106) ctl_legal = 1'b0;
      end
    end
  end

  always_comb begin
    status = '0;
    if (msr_i.read || phase_i == pt_pkg::TRACE_BEGIN) begin
      status = {15'd0, caps_i.psb_cyc ? byte_count_i : 17'd0, 24'd0, pend_pmi_q, pend_psb_i,
                stopped_q, error_q, 1'b0, trigger_en_o,
                trigger_en_o ? {context_en_i, filter_en_i} : enables_q};
    end
  end

  always_comb begin
    {write_base_o, write_mask_ptrs_o, write_range_o} = '0;
    {write_ctl, write_status_o, write_cr3_match} = '0;
    msr_accept_o = 1'b0;
    msr_rdata_o = '0;
    legal = 1'b0;
    if (msr_i.read || msr_i.write) begin
      legal = msr_i.write && !ctl_q.trace_en;  // MSR-10
      if (msr_i.addr == Ctl) begin
        write_ctl = ctl_legal;
        msr_accept_o = msr_i.read || write_ctl;
        msr_rdata_o = ctl_q;
      end else if (msr_i.addr == Status) begin
        write_status_o = legal && {msr_wdata_i[63:49], msr_wdata_i[31:8], msr_wdata_i[3]} == '0
            && (caps_i.psb_cyc || msr_wdata_i[48:32] == '0)
            && (caps_i.preservation || msr_wdata_i[7:6] == '0);
        msr_accept_o = msr_i.read || write_status_o;
        msr_rdata_o = lag_i && ctl_q.trace_en ? stale_status_q : status;
      end else if (msr_i.addr == OutputBase && (caps_i.topa || caps_i.single_range)) begin
        write_base_o = legal && msr_wdata_i[6:0] == '0 && msr_wdata_i >> caps_i.phys_bits == '0;
        msr_accept_o = msr_i.read || write_base_o;
        msr_rdata_o = lag_i && ctl_q.trace_en ? stale_base_q : 64'(base_i);
      end else if (msr_i.addr == OutputMaskPtrs && (caps_i.topa || caps_i.single_range)) begin
        write_mask_ptrs_o = legal;
        msr_accept_o = msr_i.read || write_mask_ptrs_o;
        msr_rdata_o = lag_i && ctl_q.trace_en ? stale_mask_ptrs_q : {offset_i, index_i, 7'h7f};
      end else if (msr_i.addr == Cr3Match && caps_i.cr3_filter) begin
        write_cr3_match = legal && msr_wdata_i[4:0] == '0;
        msr_accept_o = msr_i.read || write_cr3_match;
        msr_rdata_o = cr3_match_o;
      end else if (msr_i.addr[31:3] == Addr0A[31:3] && caps_i.ip_filter
                   && 3'(msr_i.addr[2:1]) < caps_i.ranges) begin
        write_range_o = legal && msr_wdata_i[63:48] == {16{msr_wdata_i[47]}};  // MSR-13
        msr_accept_o = msr_i.read || write_range_o;
        msr_rdata_o = {{16{range_i[47]}}, range_i};
      end
    end
  end

  // ---------------------------------------------------------------------------------------
  // State

  assign pmi_o = int_filled_i
      || phase_i == pt_pkg::TRACE_BEGIN && mode_o.inject_psb_pmi && pend_pmi_q;  // TOPA-32

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      ctl_q <= '0;
      mode_o <= '0;
      psb_mask_o <= '1;
      cr3_match_o <= '0;
      {stopped_q, error_q, pend_pmi_q, enables_q} <= '0;
    end else begin
      if (write_ctl) ctl_q <= written;
      if (write_ctl && written.trace_en) begin
        mode_o <= written;
        psb_mask_o <= (17'd2048 << written.psb_freq) - 17'd1;
      end
      if (write_status_o) {pend_pmi_q, stopped_q, error_q} <= {msr_wdata_i[7], msr_wdata_i[5:4]};
      if (write_cr3_match) cr3_match_o <= msr_wdata_i;

      if (trigger_en_o) enables_q <= {context_en_i, filter_en_i};
      if (write_ctl && !written.trace_en) enables_q <= '0;  // OPEN-15
      if (stopped_i) stopped_q <= 1'b1;
      if (error_i) error_q <= 1'b1;
      if (int_filled_i && mode_o.inject_psb_pmi) pend_pmi_q <= 1'b1;
      // The longest lag that MSR-20 allows: nothing moves until the flush.
      if (phase_i == pt_pkg::TRACE_BEGIN) begin
        stale_base_q <= 64'(base_i);
        stale_mask_ptrs_q <= {offset_i, index_i, 7'h7f};
        stale_status_q <= status;
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_tracing_locks_the_registers: assert (!ctl_q.trace_en
        || {write_base_o, write_mask_ptrs_o, write_range_o, write_status_o, write_cr3_match} == '0);
    a_mode_is_the_running_one: assert (!ctl_q.trace_en || mode_o == ctl_q);
    a_reserved_bits_stay_clear: assert ({ctl_q.reserved63, ctl_q.reserved54, ctl_q.reserved30,
                                         ctl_q.reserved23, ctl_q.reserved18} == '0);
  end
`endif
endmodule
