// SPDX-License-Identifier: MIT
// PacketByteCnt and PendPSB, and from them whether a PSB+ is due (PSB-1, PSB-2, STS-4, STS-6).
module pt_psb_counter (
  input  logic           clk_i,
  input  logic           rst_ni,
  input  logic           counts_i,       // the part has PacketByteCnt
  input  logic [16:0]    period_mask_i,  // the period in bytes, less 1
  input  logic           inject_i,       // InjectPsbPmiOnEnable
  input  pt_pkg::phase_e phase_i,
  input  logic           scheduled_i,    // a simulator says when one is due...
  input  logic           request_i,      // ...by this

  input  logic           write_i,
  input  logic [16:0]    write_count_i,
  input  logic           write_pending_i,
  output logic [16:0]    count_o,
  output logic           pending_o,

  input  logic [3:0]     bytes_i,
  output logic           due_o,
  input  logic           sent_i
);
  logic requested_q;

  // A due PSB is a property of the byte count, so it survives a disable.
  always_comb begin
    due_o = (count_o & ~period_mask_i) != '0;
    if (inject_i) due_o |= pending_o;
    if (phase_i == pt_pkg::TRACE_SYNC) due_o |= count_o == '0;
    if (scheduled_i) due_o = request_i || requested_q;
    if (phase_i == pt_pkg::TRACE_SYNC) due_o |= !counts_i;
  end

  always_ff @(posedge clk_i) requested_q <= scheduled_i && (request_i || requested_q) && !sent_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {pending_o, count_o} <= '0;
    end else if (write_i) begin
      pending_o <= write_pending_i;
      count_o <= write_count_i;
    end else if (phase_i != pt_pkg::TRACE_OFF) begin
      count_o <= (sent_i ? count_o & period_mask_i : count_o) + 17'(bytes_i);
      if (inject_i) begin
        if (sent_i || due_o) pending_o <= !sent_i;
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_no_psb_is_sent_when_off: assert (!sent_i || phase_i != pt_pkg::TRACE_OFF);
    a_count_is_written_only_when_off: assert (!write_i || phase_i == pt_pkg::TRACE_OFF);
  end
`endif
endmodule
