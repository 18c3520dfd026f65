// Lemmas that tie the MSR port to the sequencer.
logic accessing, sequencing, opening, draining, flushing;

assign accessing = msr.read || msr.write || msr.rdpmc;
assign sequencing = phase != (ctl.trace_en ? pt_pkg::TRACE_RUN : pt_pkg::TRACE_OFF);
assign opening = phase == pt_pkg::TRACE_OPEN;
assign draining = phase == pt_pkg::TRACE_DRAIN;
assign flushing = phase == pt_pkg::TRACE_FLUSH;

always_comb if (rst_ni) begin
  lemma_encoder_is_the_source: assert (!options.raw_source);
  lemma_one_access: assert (2'(accessing) + 2'(msr_waiting) + 2'(msr_done) == 2'(msr_open_q));
  lemma_access_waits: assert (!sequencing || msr_waiting);
  lemma_phase: assert (ctl.trace_en ? phase <= pt_pkg::TRACE_RUN && mode.topa == ctl.topa
      : phase == pt_pkg::TRACE_OFF || phase == pt_pkg::TRACE_RUN || draining || flushing);
end
