// All the counters, and what they ask for together.
module pmc_bank (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  pmc_pkg::reg_e    write_i,
  input  pmc_pkg::slot_t   slot_i,
  input  logic [47:0]      wdata_i,
  input  logic             read_i,
  output pmc_pkg::select_t select_o,     // these four with read_i: of slot_i...
  output pmc_pkg::count_t  value_o,
  output pmc_pkg::slots_t  in_use_o,     // ...and of all (PMC-10)
  output logic             any_intr_o,

  input  pmc_pkg::slots_t  enable_i,
  input  pmc_pkg::tally_t  user_i,
  input  pmc_pkg::tally_t  kernel_i,
  input  pmc_pkg::count_t  user_cycles_i,
  input  pmc_pkg::count_t  kernel_cycles_i,
  input  logic             may_assist_i,
  output pmc_pkg::slots_t  overflow_o,
  output logic             interrupt_o,
  output logic [15:0]      event_room_o,
  output pmc_pkg::count_t  user_room_o,
  output pmc_pkg::count_t  kernel_room_o,

  // The next record: the counters that the earliest triggering instruction has made due.
  input  pmc_pkg::slots_t  pebs_i,
  output logic             due_o,
  input  logic             choose_i,
  output pmc_pkg::slots_t  chosen_o,
  output logic [2:0]       behind_o,
  output logic             adaptive_o,
  output logic             chosen_intr_o,
  input  pmc_pkg::slots_t  reload_i,
  input  pmc_pkg::count_t  reset_value_i,
  input  pmc_pkg::slots_t  decline_i
);
  localparam int unsigned Slots = pmc_pkg::Slots;
  localparam int unsigned IntBit = 20;
  localparam int unsigned AdaptiveBit = 34;

  (* mem2reg *) logic [34:0] selects[Slots];
  (* mem2reg *) logic [47:0] values[Slots], user_rooms[Slots], kernel_rooms[Slots];
  (* mem2reg *) logic [15:0] event_rooms[Slots];
  (* mem2reg *) logic [2:0] behinds[Slots];
  pmc_pkg::slots_t due;

  assign due_o = due != '0;

  for (genvar n = 0; n < Slots; n++) begin : g_slot
    pmc_counter #(.Slot(n)) u_counter (
      .clk_i, .rst_ni, .write_i, .slot_i, .wdata_i, .reset_value_i,
      .user_i, .kernel_i, .user_cycles_i, .kernel_cycles_i, .may_assist_i,
      .select_o     (selects[n]),
      .value_o      (values[n]),
      .enable_i     (enable_i[n]),
      .overflow_o   (overflow_o[n]),
      .event_room_o (event_rooms[n]),
      .user_room_o  (user_rooms[n]),
      .kernel_room_o(kernel_rooms[n]),
      .pebs_i       (pebs_i[n]),
      .due_o        (due[n]),
      .behind_o     (behinds[n]),
      .reload_i     (reload_i[n]),
      .decline_i    (decline_i[n])
    );
  end

  always_comb begin
    {select_o, in_use_o, any_intr_o} = '0;
    value_o = '0;
    if (read_i) begin
      select_o = selects[slot_i];
      value_o = values[slot_i];
      for (int n = 0; n < Slots; n++) begin
        in_use_o[n] = n < pmc_pkg::Generals ? selects[n][7:0] != '0 : selects[n][17:16] != '0;
        any_intr_o |= selects[n][IntBit];
      end
    end
  end

  // A PEBS counter interrupts after its assist instead (PEBS-7).
  always_comb begin
    interrupt_o = 1'b0;
    if (overflow_o != '0) begin
      for (int n = 0; n < Slots; n++)
        interrupt_o |= overflow_o[n] && selects[n][IntBit] && !pebs_i[n];
    end
  end

  always_comb begin
    event_room_o = pmc_pkg::MostEventRoom;
    user_room_o = pmc_pkg::MostRoom;
    kernel_room_o = pmc_pkg::MostRoom;
    for (int n = 0; n < Slots; n++) begin
      if (event_rooms[n] < event_room_o) event_room_o = event_rooms[n];
      if (user_rooms[n] < user_room_o) user_room_o = user_rooms[n];
      if (kernel_rooms[n] < kernel_room_o) kernel_room_o = kernel_rooms[n];
    end
  end

  always_comb begin
    {chosen_o, behind_o, adaptive_o, chosen_intr_o} = '0;
    if (choose_i) begin
      for (int n = 0; n < Slots; n++) if (behinds[n] > behind_o) behind_o = behinds[n];
      for (int n = 0; n < Slots; n++) begin
        if (due[n] && behinds[n] == behind_o) begin
          chosen_o[n] = 1'b1;
          adaptive_o |= selects[n][AdaptiveBit];
          chosen_intr_o |= selects[n][IntBit];
        end
      end
    end
  end
endmodule
