// SPDX-License-Identifier: MIT
// For simulation speed alone (BatchEvents). It lets the counters' clock stay gated while they count,
// and lets the host skip idle cycles that are counted. Events wait here meanwhile, and reach the
// counters as a batch at their next clock edge. A batch ends before any cycle that could bring an
// overflow, so that cycle takes the plain path, and nothing moves in time.
module pmc_batcher (
  input  logic            clk_i,
  input  logic            counters_clk_i,
  input  logic            rst_ni,
  input  logic            counting_i,
  output logic            full_o,  // the counters must take this cycle
  input  logic            take_i,  // they do

  // What the counters can take without an overflow, beyond the batch that they have.
  input  logic [15:0]     event_headroom_i,
  input  pmc_pkg::count_t user_headroom_i,
  input  pmc_pkg::count_t kernel_headroom_i,
  output pmc_pkg::count_t idle_limit_o,

  input  logic            halted_i,
  input  logic            kernel_i,    // before this cycle's group
  input  pmc_pkg::count_t tsc_i,
  input  pmc_pkg::count_t last_tsc_i,  // at the last edge of clk_i
  input  logic            valid_i,
  input  pmu_pkg::flow_e  flow_i,
  input  logic [3:0]      count_i,
  input  logic            mispredicted_i,

  // The batch: all that came between the last two cycles that the counters took.
  output pmc_pkg::tally_t user_o,
  output pmc_pkg::tally_t kernel_o,
  output pmc_pkg::count_t user_cycles_o,
  output pmc_pkg::count_t kernel_cycles_o
);
  pmc_pkg::tally_t user_q, kernel_q;
  pmc_pkg::count_t user_cycles_q, kernel_cycles_q, cycles, headroom;
  logic halted_q;

  function automatic logic [47:0] tally(logic [3:0] flow, logic [3:0] count, logic mispredicted);
    logic branch;
    branch = pmu_pkg::is_branch(flow);
    tally = {16'(branch && mispredicted), 16'(branch), 16'(count)};
  endfunction

  always_comb begin
    full_o = 1'b0;
    idle_limit_o = pmc_pkg::MostCycles;
    cycles = '0;
    headroom = '0;
    if (counting_i) begin
      cycles = user_cycles_q + kernel_cycles_q;
      headroom = kernel_i ? kernel_headroom_i : user_headroom_i;
      // No kind of event is more frequent than instructions, of which eight may come.
      full_o = cycles >= headroom || user_q[15:0] + kernel_q[15:0] + 16'd8 > event_headroom_i;
      if (!halted_q) idle_limit_o = cycles >= headroom ? '0 : headroom - cycles - 48'd1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || counting_i && take_i) begin
      user_q <= '0;
      kernel_q <= '0;
      user_cycles_q <= '0;
      kernel_cycles_q <= '0;
    end else if (counting_i && !halted_i) begin
      if (kernel_i) begin
        kernel_cycles_q <= kernel_cycles_q + tsc_i - last_tsc_i;
        if (valid_i) kernel_q <= kernel_q + tally(flow_i, count_i, mispredicted_i);
      end else begin
        user_cycles_q <= user_cycles_q + tsc_i - last_tsc_i;
        if (valid_i) user_q <= user_q + tally(flow_i, count_i, mispredicted_i);
      end
    end
    if (counting_i) halted_q <= halted_i;
  end

  always_ff @(posedge counters_clk_i) begin : hand_on
    logic [47:0] skipped;

    skipped = halted_i ? '0 : tsc_i - last_tsc_i - 48'd1;
    user_o <= '0;
    kernel_o <= '0;
    user_cycles_o <= '0;
    kernel_cycles_o <= '0;
    if (counting_i && take_i) begin
      user_o <= user_q;
      kernel_o <= kernel_q;
      user_cycles_o <= user_cycles_q + (kernel_i ? '0 : skipped);
      kernel_cycles_o <= kernel_cycles_q + (kernel_i ? skipped : '0);
    end
  end
endmodule
