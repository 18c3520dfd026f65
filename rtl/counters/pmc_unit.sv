// The counters and PEBS, whole, with the global registers that the trace shares.
//
//   pmc_events -> pmc_bank -> pmu_global -> PMI
//                    ^ v
//                 pebs_assist -> pebs_memory, or the trace encoder
//
// Outside reset, counters_clk_i may stop while awake_o is low.
module pmc_unit (
  input  logic              clk_i,
  input  logic              counters_clk_i,
  input  logic              rst_ni,
  output logic              awake_o,

  input  pmu_pkg::msr_req_t msr_i,
  input  logic [63:0]       msr_wdata_i,
  output logic              msr_accept_o,
  output logic [63:0]       msr_rdata_o,

  // From pmu_retire.
  input  pmu_pkg::ip_t      ip_i,
  input  logic [31:0]       lengths_i,
  input  pmu_pkg::ip_t      next_ip_i,
  input  logic              kernel_i,
  input  logic [63:0]       tsc_i,

  // To and from pt_unit.
  input  logic              topa_pmi_i,
  output pt_pkg::block_t    block_o,
  output logic [63:0]       block_data_o,

  // As pebs_memory describes them.
  output pmu_pkg::phys_t    addr_o,
  input  logic              read_free_i,
  output logic              read_valid_o,
  input  logic              read_ready_i,
  input  logic              reply_valid_i,
  input  logic [63:0]       reply_data_i,
  input  logic              write_free_i,
  output logic              write_valid_o,
  input  logic              write_ready_i,
  output logic [63:0]       write_data_o,
  output logic [7:0]        write_strobe_o,

  // The rest are ports of pmu_top, and described there.
  input  logic [2:0]        cap_perfmon_i,
  input  logic [7:0]        cap_general_i,
  input  logic [3:0]        cap_fixed_i,
  input  logic [16:0]       cap_perf_i,
  input  logic [47:0]       port_tsc_i,
  input  logic              port_msr_valid_i,
  input  logic              halted_i,
  input  logic              retire_valid_i,
  input  pmu_pkg::flow_e    retire_flow_i,
  input  logic [3:0]        retire_count_i,
  input  logic              retire_mispredicted_i,
  output logic              assist_o,
  output logic              pmi_o,
  output logic              idle_o,
  output pmc_pkg::count_t   idle_limit_o
);
  // Monitoring and PEBS are available, and BTS is not (DS-1).
  localparam logic [63:0] MiscEnable = 64'h880;

  pmc_pkg::caps_t caps_q;
  pmc_pkg::reg_e read, write;
  pmc_pkg::slot_t slot, reload_slot;
  pmc_pkg::tally_t user_events, kernel_events;
  pmc_pkg::select_t select;
  pmc_pkg::count_t user_cycles, kernel_cycles, user_room, kernel_room, value, reset_value;
  pmc_pkg::slots_t ctrl, enable, overflow, in_use, chosen, reload, decline;
  logic [63:0] status, wdata, rdata;
  logic [47:2] addr;
  logic [14:0] debugctl;
  logic [15:0] event_room;
  logic [3:0] count;
  logic [2:0] behind;
  logic counting, busy, batch_full, may_assist, metrics;
  logic retired, any_intr, overflow_pmi, due, choose, adaptive, chosen_intr, threshold, assist_pmi;
  logic ds_read, ds_write, ds_done;

  // ---------------------------------------------------------------------------------------
  // Registers

  logic [63:0] fixed_ctrl_q, pebs_enable_q;
  logic [47:0] reloads_q[pmc_pkg::Slots];
  logic [2:0] data_cfg_q;
  pmc_pkg::slots_t pebs_q;
  pmu_pkg::ip_t ds_area_q;

  pmc_decode u_decode (
    .msr_i,
    .caps_i (caps_q),
    .wdata_i(msr_wdata_i),
    .read_o (read),
    .write_o(write),
    .slot_o (slot)
  );

  assign msr_accept_o = read != pmc_pkg::REG_NONE || write != pmc_pkg::REG_NONE;

  always_comb begin
    msr_rdata_o = '0;
    if (read != pmc_pkg::REG_NONE) begin
      unique case (read)
        pmc_pkg::REG_SELECT:        msr_rdata_o = 64'(select);
        pmc_pkg::REG_PMC,
        pmc_pkg::REG_COUNTER:       msr_rdata_o = 64'(value);
        pmc_pkg::REG_FIXED_CTRL:    msr_rdata_o = fixed_ctrl_q;
        pmc_pkg::REG_GLOBAL_CTRL:   msr_rdata_o = pmc_pkg::spread(ctrl) | 64'(metrics) << 48;
        pmc_pkg::REG_STATUS:        msr_rdata_o = status;
        pmc_pkg::REG_INUSE:         msr_rdata_o = pmc_pkg::spread(in_use)
                                        | {any_intr || pebs_q != '0, 63'd0};
        pmc_pkg::REG_DEBUGCTL:      msr_rdata_o = 64'(debugctl);
        pmc_pkg::REG_CAPABILITIES:  msr_rdata_o = 64'(caps_q.perf);
        pmc_pkg::REG_MISC_ENABLE:   msr_rdata_o = MiscEnable;
        pmc_pkg::REG_DS_AREA:       msr_rdata_o = {{16{ds_area_q[47]}}, ds_area_q};
        pmc_pkg::REG_PEBS_ENABLE:   msr_rdata_o = pebs_enable_q;
        pmc_pkg::REG_PEBS_DATA_CFG: msr_rdata_o = 64'(data_cfg_q);
        pmc_pkg::REG_RELOAD:        msr_rdata_o = 64'(reloads_q[slot]);
        default:                    msr_rdata_o = '0;
      endcase
    end
  end

  always_ff @(posedge counters_clk_i) begin
    if (!rst_ni) begin
      caps_q <= {cap_perfmon_i >= 3'd4, cap_fixed_i, cap_general_i, cap_perf_i};
      fixed_ctrl_q <= '0;
      pebs_enable_q <= '0;
      {pebs_q, data_cfg_q, ds_area_q} <= '0;
      for (int n = 0; n < pmc_pkg::Slots; n++) reloads_q[n] <= '0;
    end else if (write != pmc_pkg::REG_NONE) begin
      if (write == pmc_pkg::REG_FIXED_CTRL) fixed_ctrl_q <= msr_wdata_i;
      if (write == pmc_pkg::REG_DS_AREA) ds_area_q <= msr_wdata_i[47:0];
      if (write == pmc_pkg::REG_PEBS_DATA_CFG) data_cfg_q <= msr_wdata_i[2:0];
      if (write == pmc_pkg::REG_RELOAD) reloads_q[slot] <= msr_wdata_i[47:0];
      if (write == pmc_pkg::REG_PEBS_ENABLE) begin
        pebs_enable_q <= msr_wdata_i;
        // On older parts the upper bits are for load latency, and there are no loads (PEBS-1).
        pebs_q <= pmc_pkg::gather(msr_wdata_i) & (caps_q.perf.pebs_baseline ? 12'hfff : 12'h0ff);
      end
    end
  end

  // ---------------------------------------------------------------------------------------
  // Counting

  assign idle_o = !assist_o && !assist_pmi && !pmi_o;
  assign counting = enable != '0;

  // A freeze drops the open batch, so under DEBUGCTL[12] none stays open.
  assign busy = msr_accept_o || topa_pmi_i || !idle_o || counting && debugctl[12];
  assign awake_o = busy || counting && (batch_full || port_msr_valid_i);

  pmc_events u_events (
    .clk_i, .counters_clk_i, .rst_ni, .halted_i, .kernel_i, .idle_limit_o,
    .counting_i     (counting),
    .close_i        (awake_o),
    .full_o         (batch_full),
    .event_room_i   (event_room),
    .user_room_i    (user_room),
    .kernel_room_i  (kernel_room),
    .may_assist_i   (!assist_o && !port_msr_valid_i),
    .tsc_i          (port_tsc_i),
    .last_tsc_i     (tsc_i[47:0]),
    .valid_i        (retire_valid_i),
    .flow_i         (retire_flow_i),
    .count_i        (retire_count_i),
    .mispredicted_i (retire_mispredicted_i),
    .user_o         (user_events),
    .kernel_o       (kernel_events),
    .user_cycles_o  (user_cycles),
    .kernel_cycles_o(kernel_cycles),
    .may_assist_o   (may_assist),
    .retired_o      (retired),
    .count_o        (count)
  );

  pmc_bank u_bank (
    .rst_ni,
    .clk_i          (counters_clk_i),
    .write_i        (write),
    .slot_i         (slot),
    .wdata_i        (msr_wdata_i[47:0]),
    .read_i         (read != pmc_pkg::REG_NONE),
    .select_o       (select),
    .value_o        (value),
    .in_use_o       (in_use),
    .any_intr_o     (any_intr),
    .enable_i       (enable),
    .user_i         (user_events),
    .kernel_i       (kernel_events),
    .user_cycles_i  (user_cycles),
    .kernel_cycles_i(kernel_cycles),
    .may_assist_i   (may_assist),
    .overflow_o     (overflow),
    .interrupt_o    (overflow_pmi),
    .event_room_o   (event_room),
    .user_room_o    (user_room),
    .kernel_room_o  (kernel_room),
    .pebs_i         (pebs_q),
    .due_o          (due),
    .choose_i       (choose),
    .chosen_o       (chosen),
    .behind_o       (behind),
    .adaptive_o     (adaptive),
    .chosen_intr_o  (chosen_intr),
    .reload_i       (reload),
    .reset_value_i  (reset_value),
    .decline_i      (decline)
  );

  pmu_global u_global (
    .rst_ni, .topa_pmi_i, .pmi_o,
    .clk_i        (counters_clk_i),
    .version4_i   (caps_q.version4),
    .write_i      (write),
    .wdata_i      (msr_wdata_i),
    .ctrl_o       (ctrl),
    .metrics_o    (metrics),
    .status_o     (status),
    .debugctl_o   (debugctl),
    .enable_o     (enable),
    .overflow_i   (overflow),
    .reloaded_i   (reload),
    .counter_pmi_i(overflow_pmi || assist_pmi),
    .threshold_i  (threshold)
  );

  // ---------------------------------------------------------------------------------------
  // PEBS

  pebs_assist u_assist (
    .rst_ni, .ip_i, .lengths_i, .next_ip_i, .tsc_i, .block_o, .block_data_o,
    .clk_i        (counters_clk_i),
    .format_i     (caps_q.perf.pebs_format),
    .ds_area_i    (ds_area_q),
    .data_cfg_i   (data_cfg_q),
    .to_trace_i   (pebs_enable_q[61]),
    .pmi_each_i   (pebs_enable_q[60]),
    .status_i     (status),
    .slot_o       (reload_slot),
    .reload_msr_i (reloads_q[reload_slot]),
    .due_i        (due),
    .choose_o     (choose),
    .chosen_i     (chosen),
    .behind_i     (behind),
    .adaptive_i   (adaptive),
    .intr_i       (chosen_intr),
    .reload_o     (reload),
    .reset_value_o(reset_value),
    .decline_o    (decline),
    .retired_i    (retired),
    .count_i      (count),
    .hold_o       (assist_o),
    .threshold_o  (threshold),
    .pmi_o        (assist_pmi),
    .read_o       (ds_read),
    .write_o      (ds_write),
    .addr_o       (addr),
    .wdata_o      (wdata),
    .done_i       (ds_done),
    .rdata_i      (rdata)
  );

  pebs_memory u_memory (
    .clk_i  (counters_clk_i),
    .rst_ni, .addr_o,
    .read_i (ds_read),
    .write_i(ds_write),
    .addr_i (addr),
    .wdata_i(wdata),
    .done_o (ds_done),
    .rdata_o(rdata),
    .read_free_i, .read_valid_o, .read_ready_i, .reply_valid_i, .reply_data_i,
    .write_free_i, .write_valid_o, .write_ready_i, .write_data_o, .write_strobe_o
  );
endmodule
