// The proofs `interrupt` and `halt`. A burst may bring about INT or STOP if one of its writes says
// so, and must if the watched entry does.
logic [7:0] may_int_q, must_int_q, may_stop_q, must_stop_q, burst_is_right;
logic [2:0] outstanding;
logic refused_q, counts, int_was_set_q, int_allowed_q, int_owed_q, stop_owed_q, stop_allowed_q;
logic stopped_was_set_q, no_new_burst_q, erred_q, halted_by_stop, bus_is_quiet;

assign outstanding = issued - answered;
assign counts = okay && !refused_q;  // nothing does after an error response
assign halted_by_stop = !pt_write
    && (writer == OutStopped || writer == OutOff && sequencer == SeqResponses);
assign bus_is_quiet = shown == b_count_q && !m_axi_wvalid_o;

for (genvar n = 0; n < 8; n++) begin : g_burst
  logic is_out, is_open, intr, stop;

  assign is_out = 3'(3'(n) - answered) < outstanding;
  assign is_open = gathering && issued == 3'(n);
  assign {intr, stop} = is_out ? {burst_ints[n], burst_stops[n]} : {gathered_int, gathered_stop};
  assign burst_is_right[n] = !(is_out || is_open)
      || intr == may_int_q[n] && (intr || !must_int_q[n])
      && stop == may_stop_q[n] && (stop || !must_stop_q[n])
      && (!is_open || ended || !(intr || stop))
      && (!stop || halted_by_stop && (is_open || !gathering && issued == 3'(n + 1)));

  always_ff @(posedge clk_i) begin
    if (joins && joined == 3'(n)) begin
      may_int_q[n] <= effects.intr || joined_beat != '0 && may_int_q[n];
      must_int_q[n] <= interrupts_q || joined_beat != '0 && must_int_q[n];
      may_stop_q[n] <= effects.stop || joined_beat != '0 && may_stop_q[n];
      must_stop_q[n] <= stops_q || joined_beat != '0 && must_stop_q[n];
    end
  end
end

always_ff @(posedge clk_i) begin
  refused_q <= rst_ni && !start && (refused_q || m_axi_bvalid_i && m_axi_bresp_i[1]);
  erred_q <= rst_ni && sequencer != SeqOff && (erred_q || refused_q || writer == OutError);
  no_new_burst_q <= rst_ni && refused_q && (!m_axi_awvalid_o || aw_taken);
  int_was_set_q <= !rst_ni || irq_status[0];
  int_allowed_q <= counts && may_int_q[b_count_q];
  int_owed_q <= rst_ni && counts && must_int_q[b_count_q];
  stopped_was_set_q <= !rst_ni || status_stopped;
  stop_allowed_q <= counts && may_stop_q[b_count_q] || reg_write && reg_addr == topa_axi_pkg::REG_STATUS;
  stop_owed_q <= rst_ni && counts && must_stop_q[b_count_q];
end

always_comb if (rst_ni) begin
  lemma_bursts_are_right: assert (&burst_is_right);
  lemma_refused: assert (refused_q == failed);
  lemma_sequencer: assert (sequencer <= SeqResponses && starting == (sequencer == SeqOpen)
      && (writer == OutOff) == (sequencer == SeqOff || sequencer == SeqResponses));
  lemma_start: assert (!start || s_axil_bvalid_o);
  lemma_locked: assert (!reg_write || off || reg_addr < topa_axi_pkg::REG_STATUS
      || reg_addr > topa_axi_pkg::REG_OFFSET);
  lemma_stopped: assert (!status_stopped
      || !gathering && outstanding == '0 && (sequencer == SeqOff || halted_by_stop));
  lemma_error: assert (!status_error || sequencer == SeqOff);

  interrupt_follows_the_response: assert (!int_owed_q || irq_status[0] && (irq_o || !irq_enable[0]));
  interrupt_waits_for_the_response: assert (!irq_status[0] || int_was_set_q || int_allowed_q);
  cover_interrupt: cover (int_owed_q && irq_o);

  halt_shows_after_the_response: assert (!stop_owed_q || status_stopped);
  halt_waits_for_the_response: assert (!status_stopped || stopped_was_set_q || stop_allowed_q);
  halt_after_stop: assert (!status_stopped || bus_is_quiet);
  halt_after_error: assert (!status_error || bus_is_quiet && !m_axi_arvalid_o && !table_owed_q);
  halt_after_an_error_response: assert (!no_new_burst_q || !m_axi_awvalid_o);
  halt_by_an_error_shows: assert (sequencer != SeqOff || !erred_q || status_error);
  lemma_erred: assert (sequencer == SeqOff || !(erred_q || writer == OutError)
      || failed || error_pulse || walk_error != '0);
  cover_halt_stop: cover (stop_owed_q && s_axis_tvalid_i);
  cover_halt_write_error: cover (status_error && refused_q);
  cover_halt_read_error: cover (status_error && walk_error == topa_axi_pkg::CAUSE_READ);
end
