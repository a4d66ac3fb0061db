/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that follow connections through stock events. */
#ifndef TIMELINE_CONNECTION_STOCK_H
#define TIMELINE_CONNECTION_STOCK_H

#include "timeline/connection/connection.h"

/* A close that stock events show under way, on one of a peer's connections. */
struct closing {
	struct close_reason reason;
	s64 since;
	s64 closed_at; /* of its socket, where no other event will report the close; or NONE */
	s64 socket;
	s32 closer; /* the thread that carries it out; 0 until one does */
	bool forced;
	bool destroying;
};

/* from_stock.c */
struct conn *stock_conn_by_socket(const struct transport *transport, s64 socket);
struct conn *stock_pick_conn(struct transport *transport, bool established, s64 socket);
struct conn *stock_start_attempt(struct timeline *tl, struct transport *transport,
				 const struct step *step);
void stock_end_attempt(struct timeline *tl, struct transport *transport, const struct step *step,
		       s64 status);
void stock_give_up_attempt(struct timeline *tl, struct transport *transport, struct conn *conn);

/* from_socket.c */
struct transport *stock_transport_of_socket(struct timeline *tl, const struct step *step);
void stock_socket_step(struct timeline *tl, struct transport *transport, const struct step *step);

/* The socket that @step's thread has just shut down, or NONE. It is given only once. */
s64 stock_socket_shut_down(struct timeline *tl, const struct transport *transport,
			   const struct step *step);

/* from_stock_close.c */
void stock_close_step(struct timeline *tl, struct transport *transport, const struct step *step);
void stock_completion_error(struct timeline *tl, const struct step *step);
void stock_cm_event(struct timeline *tl, const struct step *step);
struct closing *stock_closing_by(const struct transport *transport, s32 closer);
struct closing *stock_closing_of(const struct transport *transport, s64 socket);
struct closing *stock_start_closing(struct transport *transport, struct close_reason reason,
				    s64 ts);
void stock_finish_closing(struct timeline *tl, struct transport *transport, struct closing *closing,
			  const struct step *step);

/* old_kernels.c: kernels before 5.8. Returns false if the usual rules must handle @step too. */
bool old_conn_step(struct timeline *tl, struct transport *transport, const struct step *step);

#endif
