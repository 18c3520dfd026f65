// Gathers events into batches, so that the counters' clock need not run in every cycle
// (PMC-20, PMC-21). A batch closes in each cycle that could bring an overflow, so an overflow
// always belongs to a batch's last cycle, and batching moves nothing in time.
module pmc_events (
  input  logic             clk_i,
  input  logic             counters_clk_i,
  input  logic             rst_ni,
  input  logic             counting_i,
  input  logic             close_i,  // the counters are awake: the batch ends with this cycle
  output logic             full_o,   // it must

  // What the counters can take, beyond the batch that they have.
  input  logic [15:0]      event_room_i,
  input  pmc_pkg::count_t  user_room_i,
  input  pmc_pkg::count_t  kernel_room_i,
  output pmc_pkg::count_t  idle_limit_o,

  input  logic             halted_i,
  input  logic             may_assist_i,
  input  logic             kernel_i,    // ahead of this cycle's group
  input  pmc_pkg::count_t  tsc_i,
  input  pmc_pkg::count_t  last_tsc_i,  // at the last edge of clk_i
  input  logic             valid_i,
  input  pmu_pkg::flow_e   flow_i,
  input  logic [3:0]       count_i,
  input  logic             mispredicted_i,

  // The batch that closed in the cycle before, or an empty one; and its last cycle.
  output pmc_pkg::tally_t  user_o,
  output pmc_pkg::tally_t  kernel_o,
  output pmc_pkg::count_t  user_cycles_o,
  output pmc_pkg::count_t  kernel_cycles_o,
  output logic             may_assist_o,
  output logic             retired_o,
  output logic [3:0]       count_o
);
  pmc_pkg::tally_t user_q, kernel_q;
  pmc_pkg::count_t user_cycles_q, kernel_cycles_q, cycles, room;
  logic halted_q;

  function automatic logic [47:0] tally(logic [3:0] flow, logic [3:0] count, logic mispredicted);
    logic branch;
    branch = flow >= pmu_pkg::FLOW_NOT_TAKEN && flow <= pmu_pkg::FLOW_FAR;
    tally = {16'(branch && mispredicted), 16'(branch), 16'(count)};
  endfunction

  always_comb begin
    full_o = 1'b0;
    idle_limit_o = pmc_pkg::MostRoom;
    cycles = '0;
    room = '0;
    if (counting_i) begin
      cycles = user_cycles_q + kernel_cycles_q;
      room = kernel_i ? kernel_room_i : user_room_i;
      // No kind of event is more frequent than instructions, of which eight may come.
      full_o = cycles >= room || user_q[15:0] + kernel_q[15:0] + 16'd8 > event_room_i;
      if (!halted_q) idle_limit_o = cycles >= room ? '0 : room - cycles - 48'd1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || counting_i && close_i) begin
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
    logic [47:0] events, elapsed;

    events = valid_i ? tally(flow_i, count_i, mispredicted_i) : '0;
    elapsed = halted_i ? '0 : tsc_i - last_tsc_i;
    user_o <= close_i ? user_q + (kernel_i ? '0 : events) : '0;
    kernel_o <= close_i ? kernel_q + (kernel_i ? events : '0) : '0;
    user_cycles_o <= close_i ? user_cycles_q + (kernel_i ? '0 : elapsed) : '0;
    kernel_cycles_o <= close_i ? kernel_cycles_q + (kernel_i ? elapsed : '0) : '0;
    {may_assist_o, retired_o, count_o} <= {may_assist_i, valid_i, events[3:0]};
  end
endmodule
