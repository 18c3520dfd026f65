// SPDX-License-Identifier: MIT
// Holds the cycles that call for packets until pt_packetizer has encoded them. One cycle can ask
// for more than the eight bytes that leave in one. Each read address is a register, which makes a
// synchronous, write-first read port of block RAM.
module pt_queue #(
  parameter int unsigned IndexBits = 5
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             clear_i,

  input  logic             push_i,
  input  pt_pkg::packets_t packets_i,
  input  pt_pkg::tnt_t     tnt_i,
  input  logic             tnt_ends_i,  // as pt_flow describes these two
  output logic             tnt_open_o,
  input  pmu_pkg::ip_t     fup_ip_i,
  input  pmu_pkg::ip_t     next_ip_i,
  input  pmu_pkg::state_t  state_i,
  input  logic [63:0]      payload_i,
  input  logic [55:0]      tsc_i,
  input  pt_pkg::crystal_t crystal_i,
  input  logic [63:0]      notes_i,  // for a simulator
  output logic             full_o,

  input  logic [1:0]       pop_i,  // how many
  output pt_pkg::packets_t packets_o,
  output pt_pkg::tnt_t     tnt_o,
  output pmu_pkg::ip_t     fup_ip_o,
  output pmu_pkg::ip_t     next_ip_o,
  output pmu_pkg::state_t  state_o,
  output logic [63:0]      payload_o,
  output logic [55:0]      tsc_o,
  output pt_pkg::crystal_t crystal_o,
  output logic [63:0]      notes_o,
  output logic             valid_o,  // there is a cycle, and its TNT has ended
  output logic             empty_o,
  output logic             single_o,

  // The cycle after the oldest: no packets if there is none.
  output pt_pkg::packets_t second_packets_o,
  output pmu_pkg::ip_t     second_next_ip_o
);
  localparam int unsigned Depth = 1 << IndexBits;
  localparam int unsigned PacketBits = $bits(packets_i);

  (* ram_style = "block" *) logic [PacketBits-1:0] packets_q[Depth];
  (* ram_style = "block" *) logic [63:0] tnt_q[Depth], notes_q[Depth];
  (* ram_style = "block" *) logic [47:0] fup_ip_q[Depth], next_ip_q[Depth];
  (* ram_style = "block" *) logic [63:0] payload_q[Depth];
  (* ram_style = "block" *) logic [55:0] tsc_q[Depth];
  (* ram_style = "block" *) logic [36:0] crystal_q[Depth];
  logic [IndexBits-1:0] head_q, second_q, tail_q, open_q;
  logic [IndexBits:0] level_q;

  assign full_o = level_q[IndexBits];
  assign empty_o = level_q == '0;
  assign single_o = level_q == 1;
  assign valid_o = !empty_o && !(tnt_open_o && open_q == head_q);
  assign packets_o = packets_q[head_q];
  assign tnt_o = tnt_q[head_q];
  assign notes_o = notes_q[head_q];
  assign fup_ip_o = fup_ip_q[head_q];
  assign next_ip_o = next_ip_q[head_q];
  assign payload_o = payload_q[head_q];
  assign tsc_o = tsc_q[head_q];
  assign {state_o, crystal_o} = crystal_q[head_q];
  assign second_packets_o = level_q > 1 && !(tnt_open_o && open_q == second_q)
      ? packets_q[second_q] : '0;
  assign second_next_ip_o = next_ip_q[second_q];

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_i) begin
      {head_q, tail_q, level_q, tnt_open_o} <= '0;
      second_q <= IndexBits'(1);
    end else begin
      if (push_i) begin
        packets_q[tail_q] <= packets_i;
        notes_q[tail_q] <= notes_i;
        fup_ip_q[tail_q] <= fup_ip_i;
        next_ip_q[tail_q] <= next_ip_i;
        payload_q[tail_q] <= payload_i;
        tsc_q[tail_q] <= tsc_i;
        crystal_q[tail_q] <= {state_i, crystal_i};
        if (packets_i.tnt) {tnt_open_o, open_q} <= {1'b1, tail_q};
      end
      if (tnt_ends_i && (tnt_open_o || push_i)) begin
        tnt_q[tnt_open_o ? open_q : tail_q] <= tnt_i;
        tnt_open_o <= 1'b0;
      end
      tail_q <= tail_q + IndexBits'(push_i);
      head_q <= head_q + IndexBits'(pop_i);
      second_q <= second_q + IndexBits'(pop_i);
      level_q <= level_q + (IndexBits + 1)'(push_i) - (IndexBits + 1)'(pop_i);
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_level_follows_the_pointers: assert (level_q <= (IndexBits + 1)'(Depth)
        && IndexBits'(head_q + level_q) == tail_q && IndexBits'(head_q + 1'b1) == second_q);
    a_the_open_tnt_is_queued: assert (!tnt_open_o || {1'b0, open_q - head_q} < level_q);
    a_no_push_when_full: assert (!(push_i && full_o));
    a_no_pop_when_empty: assert ((IndexBits + 1)'(pop_i) <= level_q);
  end
`endif
endmodule
