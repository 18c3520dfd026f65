// One 48-bit counter, general or fixed, with its event selection (PMC-13 to PMC-15).
//
// Under PEBS an overflow arms the counter, the next event triggers it, and an assist is then
// due (PEBS-2). Events behind the triggering one are added to the reload, so none is lost.
module pmc_counter #(
  parameter int unsigned Slot = 0
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  pmc_pkg::reg_e    write_i,
  input  pmc_pkg::slot_t   slot_i,
  input  logic [47:0]      wdata_i,
  output pmc_pkg::select_t select_o,
  output pmc_pkg::count_t  value_o,

  // The batches, and the room for the next, are as pmc_events describes them.
  input  logic             enable_i,
  input  pmc_pkg::tally_t  user_i,
  input  pmc_pkg::tally_t  kernel_i,
  input  pmc_pkg::count_t  user_cycles_i,
  input  pmc_pkg::count_t  kernel_cycles_i,
  input  logic             may_assist_i,  // the core was neither held nor starting an MSR access
  output logic             overflow_o,
  output logic [15:0]      event_room_o,
  output pmc_pkg::count_t  user_room_o,
  output pmc_pkg::count_t  kernel_room_o,

  input  logic             pebs_i,
  output logic             due_o,
  output logic [2:0]       behind_o,    // instructions of the group behind the triggering one
  input  logic             reload_i,
  input  pmc_pkg::count_t  reset_value_i,
  input  logic             decline_i    // no record was written: stay armed
);
  localparam bit Fixed = Slot >= pmc_pkg::Generals;
  localparam int unsigned Field = 4 * (Slot % 4);  // of FIXED_CTR_CTRL

  // PMC-4. Fixed counter 3 is for top-down slots, which the core does not supply.
  localparam logic [15:0] FixedCode = Field == 0 ? 16'h00c0 : Field == 12 ? 16'h01a4 : 16'h003c;

  pmc_pkg::event_e event_q;
  pmc_pkg::count_t cycles, step, room, value_d, value_q, trigger_value_q;
  logic [15:0] occurred;
  logic running, thresholded_q, precise_q, condition_d, condition_q;
  logic armed_q, triggers, triggered_q, due_q;

  always_comb begin
    {occurred, condition_d, overflow_o, triggers, due_o, behind_o} = '0;
    cycles = '0;
    step = '0;
    value_d = value_q;
    running = enable_i && select_o.en && (select_o.usr || select_o.os);

    if (running) begin
      cycles = (select_o.usr ? user_cycles_i : '0) + (select_o.os ? kernel_cycles_i : '0);
      occurred = event_q == pmc_pkg::EVENT_CYCLES ? 16'd1
          : 16'(((select_o.usr ? user_i : '0) + (select_o.os ? kernel_i : '0)) >> {event_q, 4'd0});
      step = event_q == pmc_pkg::EVENT_CYCLES ? cycles : 48'(occurred);
      if (thresholded_q && cycles != '0) begin  // PMC-14
        condition_d = select_o.cmask == '0 ? occurred != '0
                                           : (occurred >= 16'(select_o.cmask)) != select_o.inv;
        step = !condition_d ? '0 : select_o.edge_detect ? 48'(!condition_q) : cycles;
      end
      {overflow_o, value_d} = 49'(value_q) + 49'(step);
    end

    if (pebs_i) begin
      triggers = !triggered_q && (armed_q ? step != '0 : overflow_o && value_d != '0);
      // Cycles pass during an assist too, so theirs wait for the core to make progress.
      due_o = due_q || (triggered_q || triggers) && step != '0
          && (precise_q || may_assist_i);
      if (due_q && precise_q) behind_o = 3'(value_q - trigger_value_q);
      if (reload_i) {overflow_o, value_d} = 49'(reset_value_i) + {1'b0, value_d - trigger_value_q};
    end
  end

  // A threshold looks at each cycle by itself, and so does an armed counter.
  always_comb begin
    event_room_o = '1;
    user_room_o = '1;
    kernel_room_o = '1;
    room = overflow_o || armed_q ? '0 : ~value_d;
    if (running) begin
      if (thresholded_q || room == '0) event_room_o = '0;
      else if (precise_q && room < 48'(pmc_pkg::MostEventRoom)) event_room_o = 16'(room);
      if (!precise_q && (step != '0 || !thresholded_q)) begin
        if (select_o.usr) user_room_o = room;
        if (select_o.os) kernel_room_o = room;
      end
    end
  end

  assign value_o = value_d;

  always_ff @(posedge clk_i) begin : update
    logic [34:0] select;  // a select_t

    select = '0;
    value_q <= value_d;
    condition_q <= condition_d;

    if (!pebs_i) begin
      {armed_q, triggered_q, due_q} <= '0;
    end else if (reload_i) begin
      // A short period can run out again within the same group.
      armed_q <= overflow_o;
      triggered_q <= overflow_o && value_d != '0;
      due_q <= overflow_o && value_d != '0 && precise_q;
      trigger_value_q <= 48'd1;
    end else if (decline_i) begin
      {triggered_q, due_q} <= '0;
    end else begin
      if (triggers) trigger_value_q <= armed_q ? value_q + 48'd1 : 48'd1;
      armed_q <= armed_q || overflow_o;
      triggered_q <= triggered_q || triggers;
      due_q <= due_o;
    end

    if (!rst_ni) begin
      value_q <= '0;
      select_o <= '0;
    end else if (write_i != pmc_pkg::REG_NONE) begin
      if (slot_i == 4'(Slot) && (write_i == pmc_pkg::REG_PMC || write_i == pmc_pkg::REG_COUNTER))
      begin
        value_q <= write_i == pmc_pkg::REG_PMC ? {{16{wdata_i[31]}}, wdata_i[31:0]} : wdata_i;
        {armed_q, triggered_q} <= '0;
      end

      if (Fixed ? write_i == pmc_pkg::REG_FIXED_CTRL
                : write_i == pmc_pkg::REG_SELECT && slot_i == 4'(Slot)) begin
        select = Fixed ? {wdata_i[32+Field], 11'd0, 1'b1, wdata_i[Field+2], wdata_i[Field+3], 2'd0,
                          wdata_i[Field], wdata_i[Field+1], FixedCode}  // PMC-5
                       : wdata_i[34:0];
        unique case (select[15:0])  // PMC-20
          16'h003c, 16'h013c: event_q <= pmc_pkg::EVENT_CYCLES;
          16'h00c0:           event_q <= pmc_pkg::EVENT_INSTRUCTIONS;
          16'h00c4:           event_q <= pmc_pkg::EVENT_BRANCHES;
          16'h00c5:           event_q <= pmc_pkg::EVENT_MISPREDICTS;
          default:            event_q <= pmc_pkg::EVENT_NONE;
        endcase
        select_o <= select;
        thresholded_q <= {select[31:24], select[18]} != '0;
        precise_q <= {select[31:24], select[18]} == '0 && select[7:0] != 8'h3c;
        if (select != select_o) triggered_q <= 1'b0;
      end
    end
  end
endmodule
