; What the specifications of expansions may use, beside the definitions of smt/bits.smt2.
(define-sort L () (_ BitVec 64))
(define-fun long ((a W)) L ((_ zero_extend 32) a))
(define-fun high ((x L)) W ((_ extract 63 32) x))
(define-fun double ((x L)) Float64 ((_ to_fp 11 53) x))
(define-fun ones ((n W)) W (bvnot (bvshl #xffffffff n)))
(define-fun is-field ((offset W) (width W)) Bool (bvule (bvadd (long offset) (long width)) (_ bv32 64)))
(define-fun is-highest ((a W) (n W)) Bool (ite (= a #x00000000) (= n #xffffffff) (= (bvlshr a n) #x00000001)))
; The meanings of operations that the proofs of rules leave uninterpreted.
(define-fun d ((low W) (high W)) Float64 (double (concat high low)))
(define-fun dword ((h W) (x Float64)) W (half h (ite (fp.isNaN x) #x7ff8000000000000 (fp.to_ieee_bv x))))
(define-fun m_dadd ((h W) (a0 W) (a1 W) (b0 W) (b1 W)) W (dword h (fp.add RNE (d a0 a1) (d b0 b1))))
(define-fun m_dgt ((a0 W) (a1 W) (b0 W) (b1 W)) W (mask (fp.gt (d a0 a1) (d b0 b1))))
(define-fun m_dge ((a0 W) (a1 W) (b0 W) (b1 W)) W (mask (fp.geq (d a0 a1) (d b0 b1))))
; Scaling up a zero changes nothing, and a number from 1 to 2^63 by up to 32 places only its exponent.
(define-fun m_gldexp ((a W) (n W)) W
  (ite (gzero a) a (ite (and (bvule #x3f800000 (magnitude a)) (bvule (magnitude a) #x5f000000) (bvule n #x00000020))
    (bvadd a (bvshl n #x00000017)) (u_gldexp a n))))
(define-fun m_ldexp ((a W) (n W)) W (canon (m_gldexp (canon a) n)))
