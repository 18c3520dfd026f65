// SPDX-License-Identifier: MIT
// Steps the encoder and the output unit through an enable and a disable (MSR-16, MSR-17).
// The WRMSR that caused either completes when busy_o falls.
module pt_sequencer (
  input  logic           clk_i,
  input  logic           rst_ni,
  input  logic           trace_en_i,
  input  logic           output_open_i,
  input  logic           encoder_idle_i,
  input  logic           output_flushed_i,
  output pt_pkg::phase_e phase_o,
  output logic           busy_o
);
  assign busy_o = phase_o != (trace_en_i ? pt_pkg::TRACE_RUN : pt_pkg::TRACE_OFF);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      phase_o <= pt_pkg::TRACE_OFF;
    end else if (busy_o) begin
      unique case (phase_o)
        pt_pkg::TRACE_OFF:   phase_o <= pt_pkg::TRACE_OPEN;
        pt_pkg::TRACE_OPEN:  if (output_open_i) phase_o <= pt_pkg::TRACE_SYNC;
        pt_pkg::TRACE_SYNC:  phase_o <= pt_pkg::TRACE_BEGIN;
        pt_pkg::TRACE_BEGIN: phase_o <= pt_pkg::TRACE_RUN;
        pt_pkg::TRACE_RUN:   phase_o <= pt_pkg::TRACE_DRAIN;
        pt_pkg::TRACE_DRAIN: if (encoder_idle_i) phase_o <= pt_pkg::TRACE_FLUSH;
        default:             if (output_flushed_i) phase_o <= pt_pkg::TRACE_OFF;
      endcase
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_enable_and_flush_are_not_cut_short: assert (phase_o == pt_pkg::TRACE_OFF
        || phase_o == pt_pkg::TRACE_RUN
        || trace_en_i == (phase_o != pt_pkg::TRACE_DRAIN && phase_o != pt_pkg::TRACE_FLUSH));
  end
`endif
endmodule
