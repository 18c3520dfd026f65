// SPDX-License-Identifier: MIT
// Decides which packets each cycle calls for (EV-1 to EV-19, PSB-3, OVF-1 to OVF-5), and
// gathers branch results until one does. It takes a branch every cycle and never stalls the
// core: a cycle that finds the queue full starts an overflow.
module pt_flow (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             clear_i,
  input  pt_pkg::ctl_t     mode_i,
  input  logic             sync_i,  // the cycle of the opening PSB+ or timing packets
  input  logic             live_i,

  input  pmu_pkg::flow_e   flow_i,
  input  pmu_pkg::ip_t     ip_i,
  input  logic [3:0]       count_i,
  input  logic [31:0]      lengths_i,
  input  pmu_pkg::ip_t     next_ip_i,
  input  pt_pkg::cycles_t  now_i,
  input  pt_pkg::block_t   block_i,

  input  logic             context_en_i,
  input  logic             filter_en_i,
  input  logic             was_on_i,
  input  logic             is_on_i,
  input  logic             trace_stop_i,
  input  logic             mtc_due_i,
  input  logic             cyc_due_i,
  input  logic             psb_due_i,
  output logic             psb_sent_o,

  input  logic             full_i,
  input  logic             empty_i,
  output logic             push_o,
  output pt_pkg::packets_t packets_o,
  output pt_pkg::tnt_t     tnt_o,
  output pmu_pkg::ip_t     fup_ip_o,  // or the id of a BBP or BIP
  output logic             overflow_o
);
  localparam logic [6:0] TntEmpty = 7'd1;

  pt_pkg::packets_t want;
  pt_pkg::tnt_t tnt_q;
  pmu_pkg::ip_t behind, return_ip;
  logic steady, conditional, call, returns, return_valid, compressed, forget_calls, ptwrite;
  logic mode_known_q, stopped_q, in_block_q;

  logic unused_bits;
  assign unused_bits = ^mode_i;

  // ---------------------------------------------------------------------------------------
  // Branch results and return compression

  assign steady = was_on_i && is_on_i;
  assign conditional = pmu_pkg::is_conditional(flow_i);
  assign returns = flow_i == pmu_pkg::FLOW_RETURN;

  // While the encoder is cleared, none of this switches, or costs simulation time.
  always_comb begin
    behind = '0;
    {call, compressed} = '0;
    forget_calls = 1'b1;
    tnt_o = tnt_q;
    if (!clear_i) begin
      behind = ip_i + 48'(pmu_pkg::group_bytes(lengths_i, count_i));
      call = flow_i == pmu_pkg::FLOW_CALL_INDIRECT
          || flow_i == pmu_pkg::FLOW_CALL && behind != next_ip_i;  // RET-1
      compressed = returns && return_valid && return_ip == next_ip_i && !mode_i.dis_retc;
      // Decoders disagree on what an uncompressed return pops, but not on an empty stack (OPEN-7).
      forget_calls = !steady || overflow_o || returns && !compressed;
      tnt_o = {tnt_q.bits == TntEmpty ? now_i : tnt_q.since,
               steady && (conditional || compressed) && !mode_i.dis_tnt
                   ? {tnt_q.bits[5:0], flow_i != pmu_pkg::FLOW_NOT_TAKEN} : tnt_q.bits};
    end
  end

  pt_return_stack u_returns (
    .clk_i, .rst_ni,
    .clear_i  (forget_calls || want.psb_head),
    .push_i   (call),
    .address_i(behind),
    .pop_i    (returns),
    .valid_o  (return_valid),
    .top_o    (return_ip)
  );

  // ---------------------------------------------------------------------------------------
  // Packets

  assign ptwrite = pmu_pkg::is_ptwrite(flow_i);

  always_comb begin
    want = '0;
    fup_ip_o = behind;

    if (!clear_i) begin
      if (steady) begin
        want.fup = flow_i == pmu_pkg::FLOW_EVENT;
        want.tip = pmu_pkg::is_indirect(flow_i) && !compressed;
      end else if (was_on_i) begin
        want.fup = flow_i == pmu_pkg::FLOW_EVENT || !live_i;  // EV-18
        want.pgd = context_en_i && flow_i != pmu_pkg::FLOW_TAKEN;  // OPEN-8
        want.pgd_no_ip = !want.pgd;
        if (!live_i) fup_ip_o = next_ip_i;
      end else if (is_on_i) begin
        want.mode = !mode_known_q;  // ORD-5
        want.pge = 1'b1;
      end

      if ((ptwrite || flow_i == pmu_pkg::FLOW_MOV_CR3) && context_en_i) begin
        want.pip = !ptwrite && mode_i.os;
        if (ptwrite && filter_en_i && mode_i.ptw_en) begin
          want.ptw4 = flow_i == pmu_pkg::FLOW_PTWRITE4;
          want.ptw8 = !want.ptw4;
          want.ptw8_payload = want.ptw8;
          want.fup = mode_i.fup_on_ptw;
          fup_ip_o = ip_i + 48'(pmu_pkg::group_bytes(lengths_i, count_i - 4'd1));
        end
      end

      // A record that has lost a packet sends no more (PEBS-18, PEBS-20).
      if (block_i != '0 && live_i && (block_i.first ? was_on_i == is_on_i : in_block_q)) begin
        {want.bbp, want.bip, want.bip_tail} = {block_i.bbp, {2{block_i.bip}}};
        {want.bep, want.fup} = {block_i.bep, block_i.bep && context_en_i};
        fup_ip_o = block_i.bep ? next_ip_i : 48'(block_i.id);
      end

      if (live_i) begin
        want.trace_stop = trace_stop_i;
        want.mtc = mtc_due_i;
        want.cyc = cyc_due_i;
      end

      // PTW and the PIP of a PSB+ share one payload field, so the PSB+ waits a cycle.
      if (sync_i || psb_due_i && live_i && !trace_stop_i && !ptwrite
          && !want.bbp && !in_block_q) begin
        want.tsc = mode_i.tsc_en;
        want.tma = mode_i.tsc_en && mode_i.mtc_en;
        want.cbr = 1'b1;
        if (psb_due_i) begin
          {want.psb_head, want.psb_tail, want.psbend} = 3'b111;
          want.psb_tsx = context_en_i && mode_i.branch_en;
          want.psb_mode = is_on_i;
          want.psb_fup = is_on_i;
          want.psb_pip = context_en_i && mode_i.os;
        end
      end

      want.tnt = tnt_o.bits[6] || want != '0 && tnt_o.bits != TntEmpty;  // ORD-1

      if (overflow_o) begin
        want = '0;
        fup_ip_o = next_ip_i;
        if (empty_i) begin
          want.ovf = 1'b1;
          want.trace_stop = stopped_q || trace_stop_i;  // OPEN-10
          // Nothing may stand between OVF and its FUP, so an owed MODE needs a TIP.PGE.
          want.fup = is_on_i && mode_known_q;
          want.mode = is_on_i && !mode_known_q;
          want.pge = want.mode;
        end
      end
    end
  end

  assign packets_o = want;
  assign push_o = want != '0 && !full_i;
  assign psb_sent_o = want.psb_head && !full_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_i) begin
      tnt_q <= {now_i, TntEmpty};
      {overflow_o, mode_known_q, stopped_q, in_block_q} <= '0;
    end else begin
      tnt_q <= {tnt_o.since, want.tnt || overflow_o ? TntEmpty : tnt_o.bits};
      if (trace_stop_i) stopped_q <= 1'b1;
      if (want != '0) begin
        overflow_o <= full_i;
        in_block_q <= !full_i && (want.bbp || in_block_q && !want.bep);
      end
      // A decoder that starts at a PSB+ knows only what that says.
      if (push_o && (want.psb_head || want.mode))
        mode_known_q <= want.psb_head ? want.psb_mode : 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_tnt_has_a_marker_and_space: assert (tnt_q.bits != '0 && !tnt_q.bits[6]);
    a_one_target_a_cycle: assert (3'(want.tip) + 3'(want.pge) + 3'(want.pgd) + 3'(want.pgd_no_ip)
        <= 3'd1);
    a_overflow_ends_on_an_empty_queue: assert (!want.ovf || empty_i && push_o);
  end
`endif
endmodule
