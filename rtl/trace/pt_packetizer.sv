// SPDX-License-Identifier: MIT
// Spells out the packets of the oldest queued cycle (PKT, IPC, TIM-6 to TIM-9), one packet
// a cycle. A CYC, or a TNT ahead of a TIP, shares the cycle when both fit in eight bytes, so
// that a branch every cycle can be sustained. A short TIP from the next queued cycle can
// share it too, which makes up for the cycles that PSB+ and MTC take.
module pt_packetizer (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             clear_i,
  input  pt_pkg::ctl_t     mode_i,
  input  logic [7:0]       core_ratio_i,
  input  logic             sync_i,
  input  pt_pkg::cycles_t  now_i,

  input  logic             go_i,  // a cycle is queued and the FIFO has room
  input  pt_pkg::packets_t packets_i,
  input  pt_pkg::tnt_t     tnt_i,
  input  pmu_pkg::ip_t     fup_ip_i,
  input  pmu_pkg::ip_t     next_ip_i,
  input  logic [63:0]      payload_i,
  input  logic [55:0]      tsc_i,
  input  pt_pkg::crystal_t crystal_i,
  input  logic [31:0]      tag_i,
  input  pt_pkg::packets_t second_packets_i,
  input  pmu_pkg::ip_t     second_next_ip_i,
  output logic [1:0]       pop_o,  // how many cycles are done with

  output logic [3:0]       count_o,
  output logic [63:0]      data_o,  // zero above count_o bytes
  output logic [31:0]      tag_o
);
  localparam logic [4:0] OpPgd = 5'h01;
  localparam logic [4:0] OpTip = 5'h0d;
  localparam logic [4:0] OpPge = 5'h11;
  localparam logic [4:0] OpFup = 5'h1d;

  pt_pkg::packets_t sent_q, left, next;
  pt_pkg::cycles_t last_cyc_q, when, elapsed;
  pmu_pkg::ip_t ip;
  logic [47:16] last_ip_q;
  logic last_ip_valid_q, has_ip, timed, merge_tnt, merge_tip, cyc, packet_waits;
  logic [4:0] ip_op;
  logic [63:0] packet;
  logic [23:0] prefix;
  logic [3:0] packet_bytes;
  logic [1:0] prefix_bytes;

  logic unused_bits;
  assign unused_bits = ^mode_i;

  always_comb begin
    {left, next} = '0;
    {when, elapsed} = '0;
    {has_ip, timed, merge_tnt, merge_tip, cyc, packet_waits, pop_o} = '0;
    {prefix, prefix_bytes, packet_bytes, ip_op} = '0;
    packet = '0;
    ip = '0;

    if (go_i) begin
      left = packets_i & ~sent_q;
      merge_tnt = left.tnt && left.tip && !left.fup && !left.mtc && !mode_i.cyc_en;
      if (merge_tnt) left.tnt = 1'b0;
      next = left & -left;

      // The first byte of a packet is the lowest.
      if (next.tnt) begin
        {packet_bytes, timed} = {4'd1, 1'b1};
        packet = 64'({tnt_i.bits, 1'b0});
      end else if (next.tip || next.pge || next.pgd || next.fup || next.psb_fup) begin
        has_ip = 1'b1;
        timed = !(next.fup || next.psb_fup);
        ip_op = next.tip ? OpTip : next.pge ? OpPge : next.pgd ? OpPgd : OpFup;
        ip = next.fup ? fup_ip_i : next_ip_i;
        // Like silicon, never compress a FUP.
        if (!timed || !last_ip_valid_q || ip[47:32] != last_ip_q[47:32]) begin
          packet_bytes = 4'd7;
          packet = 64'({ip, 3'd3, ip_op});
        end else if (ip[31:16] != last_ip_q[31:16]) begin
          packet_bytes = 4'd5;
          packet = 64'({ip[31:0], 3'd2, ip_op});
        end else begin
          packet_bytes = 4'd3;
          packet = 64'({ip[15:0], 3'd1, ip_op});
        end
      end else if (next.mtc) begin
        {packet_bytes, timed} = {4'd2, 1'b1};
        packet = 64'({crystal_i.mtc, 8'h59});
      end else if (next.pgd_no_ip) begin
        {packet_bytes, timed} = {4'd1, 1'b1};
        packet = 64'(OpPgd);
      end else if (next.mode || next.psb_mode || next.psb_tsx) begin
        {packet_bytes, timed} = {4'd2, 1'b1};
        packet = next.psb_tsx ? 64'h20_99 : 64'h01_99;
      end else if (next.pip || next.psb_pip) begin
        {packet_bytes, timed} = {4'd8, 1'b1};
        packet = {payload_i[51:12], 8'd0, 16'h43_02};
      end else if (next.ptw4) begin
        {packet_bytes, timed} = {4'd6, 1'b1};
        packet = 64'({payload_i[31:0], packets_i.fup, 15'h12_02});
      end else if (next.ptw8) begin
        {packet_bytes, timed} = {4'd2, 1'b1};
        packet = 64'({packets_i.fup, 15'h32_02});
      end else if (next.ptw8_payload) begin
        packet_bytes = 4'd8;
        packet = payload_i;
      end else if (next.bbp) begin
        packet_bytes = 4'd3;
        packet = 64'({fup_ip_i[4:0], 16'h63_02});
      end else if (next.bip) begin
        packet_bytes = 4'd8;
        packet = {payload_i[55:0], fup_ip_i[4:0], 3'b100};
      end else if (next.bip_tail) begin
        packet_bytes = 4'd1;
        packet = 64'(payload_i[63:56]);
      end else if (next.bep) begin
        packet_bytes = 4'd2;
        packet = 64'({packets_i.fup, 15'h33_02});
      end else if (next.psb_head || next.psb_tail) begin
        packet_bytes = 4'd8;
        packet = {4{16'h82_02}};
      end else if (next.tsc) begin
        {packet_bytes, timed} = {4'd8, 1'b1};
        packet = {tsc_i, 8'h19};
      end else if (next.tma) begin
        packet_bytes = 4'd7;
        packet = 64'({crystal_i.fast_count, 8'd0, crystal_i.count, 16'h73_02});
      end else if (next.cbr) begin
        packet_bytes = 4'd4;
        packet = 64'({core_ratio_i, 16'h03_02});
      end else if (next.psbend || next.trace_stop || next.ovf) begin
        {packet_bytes, timed} = {4'd2, next.ovf};
        packet = next.psbend ? 64'h23_02 : next.trace_stop ? 64'h83_02 : 64'hf3_02;
      end else begin
        timed = next.cyc;
      end

      if (merge_tnt) begin
        {prefix_bytes, prefix} = {2'd1, 16'd0, tnt_i.bits, 1'b0};
      end else if (mode_i.cyc_en && timed) begin
        when = next.tnt ? tnt_i.since : tsc_i[18:0];  // TIM-8
        elapsed = when - last_cyc_q;
        cyc = elapsed != '0
            && (next.cyc || next.ovf || elapsed >= (19'd1 << mode_i.cyc_thresh) >> 1);
        if (cyc) begin
          prefix_bytes = elapsed[18:12] != '0 ? 2'd3 : elapsed[11:5] != '0 ? 2'd2 : 2'd1;
          prefix = {elapsed[18:12], 1'b0, elapsed[11:5], prefix_bytes == 2'd3,
                    elapsed[4:0], prefix_bytes != 2'd1, 2'b11};
          // OVF always leaves alone, which lets the probe port tell it from a payload.
          packet_waits = 4'(prefix_bytes) + packet_bytes > 4'd8 || next.ovf;
        end
      end

      if (second_packets_i == left && left == next && next.tip && !mode_i.cyc_en) begin
        merge_tip = 4'(prefix_bytes) + packet_bytes <= 4'd5 && second_next_ip_i[47:16] == ip[47:16];
        if (merge_tip) begin
          packet |= 64'({second_next_ip_i[15:0], 3'd1, OpTip}) << {packet_bytes, 3'b000};
          packet_bytes += 4'd3;
        end
      end

      pop_o = {merge_tip, !merge_tip && !packet_waits && left == next};
    end
  end

  always_ff @(posedge clk_i) begin
    count_o <= '0;
    if (!rst_ni || clear_i) begin
      sent_q <= '0;
      last_ip_valid_q <= 1'b0;
    end else if (go_i) begin
      tag_o <= tag_i;
      if (cyc) last_cyc_q <= when;
      if (packet_waits) begin
        count_o <= 4'(prefix_bytes);
        data_o <= 64'(prefix);
      end else begin
        count_o <= 4'(prefix_bytes) + packet_bytes;
        data_o <= 64'(prefix) | packet << {prefix_bytes, 3'b000};
        sent_q <= pop_o != '0 ? '0 : ~left | next;
        if (has_ip) {last_ip_valid_q, last_ip_q} <= {1'b1, ip[47:16]};
        // Decoders disagree about LastIP after OVF, so nothing relies on it (OPEN-6).
        // Nor on the FUP of a BEP, so that a tool can cut whole PEBS records out.
        if (next.psbend || next.ovf || packets_i.bep) last_ip_valid_q <= 1'b0;
      end
    end else if (sync_i) begin
      last_cyc_q <= now_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_each_cycle_finishes_something: assert (!go_i || next != '0 || pop_o != '0);
    a_only_queued_cycles_are_popped: assert (pop_o != 2'd3 && (go_i || pop_o == '0));
  end
`endif
endmodule
