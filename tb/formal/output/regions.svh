// The proofs `region`, `halt` and `interrupt`, at the core's ports.

// A STOP region has filled, or Error shows; either lasts until software writes RTIT_STATUS.
logic stopped_q, erred_q;
logic [1:0] interrupted_q;

always_ff @(posedge clk_i) begin
  if (trace_written && stops_q) stopped_q <= 1'b1;
  erred_q <= status_error && (!pt_write || trace_written);
  if (!rst_ni || msr.write && msr.addr == 32'h571 && !ctl.trace_en) {stopped_q, erred_q} <= '0;
  interrupted_q <= rst_ni ? {interrupted_q[0], trace_written && interrupts_q} : '0;
end

always_comb if (rst_ni) begin
  if (tracing_out && bounded_q) begin
    region_holds_the_write: assert (in_place && (write_addr & ~{20'd0, mask_q}) == first_q
        && write_addr == pt_write_addr && write_strobe == pt_write_strobe);
  end
  cover_region: cover (trace_written && bounded_q && mode.topa && offset_q[11:0] == '1);

  lemma_stopped: assert (!stopped_q || !pt_write && (status_stopped || stop_pulse)
      && (writer == OutStopped || writer == OutOff));
  lemma_erred: assert (!erred_q || status_error && !pt_write);
  lemma_error: assert (!status_error || writer == OutError || writer == OutOff);
  halt_after_stop: assert (!stopped_q || !tracing_out);
  halt_after_error: assert (!erred_q || !tracing_out);
  cover_halt_stop: cover (stopped_q && packet_count != '0);
  cover_halt_error: cover (erred_q && writer == OutError && packet_count != '0);

  lemma_int_pulse: assert (!interrupted_q[0] || int_pulse);
  interrupt_sets_the_status_bit: assert (!interrupted_q[1] || global_status[55] && pmi);
  cover_interrupt: cover (interrupted_q[1] && engine.multi_entry);
end
