/-- A polynomial with rational coefficients, as data. -/
inductive Form where
  | atom (i : Nat) | numeral (n : Nat) | neg (a : Form) | add (a b : Form) | mul (a b : Form)
  | pow (a : Form) (n : Nat) | over (a : Form) (n : Nat)
def Form.bottom (e : Form) : Nat :=
  e.rec (fun _ => 1) (fun _ => 1) (fun _ d => d) (fun _ _ => Nat.lcm) (fun _ _ => Nat.mul)
    (fun _ n d => Nat.pow d n) (fun _ n d => Nat.mul d n)
def Form.top (e : Form) : CommRing.Expr :=
  e.rec .var .natCast (fun _ => .neg)
    (fun a b p q => .add (.mul (.natCast (Nat.div (a.bottom.lcm b.bottom) a.bottom)) p)
      (.mul (.natCast (Nat.div (a.bottom.lcm b.bottom) b.bottom)) q))
    (fun _ _ => .mul) (fun _ n p => .pow p n) (fun _ _ p => p)
def Form.vanishes (e : Form) : Bool := Nat.blt 0 e.bottom && e.top.toPoly_k.beq' (.num 0)

theorem numeral_ne_zero {n : Nat} (h : n ≠ 0) : (OfNat.ofNat n : 𝕂) ≠ 0 :=
  fun zero => h (by simpa using (IsCharP.ofNat_eq_zero_iff (α := 𝕂) 0 n).mp zero)

/-- `x` is the value of `e` at the atoms `Γ`. -/
structure Is (Γ : Lean.RArray 𝕂) (x : 𝕂) (e : Form) : Prop where
  value : e.bottom ≠ 0 → x * OfNat.ofNat e.bottom = e.top.denote Γ
namespace Is
variable {𝕂 : Type} {field : OrderedField 𝕂} {Γ : Lean.RArray 𝕂} {x y : 𝕂} {a b : Form}
theorem via (h : x = y) (p : Is Γ y a) : Is Γ x a := h ▸ p
theorem atom (i : Nat) : Is Γ (Γ.get i) (.atom i) := ⟨fun _ => Semiring.mul_one _⟩
theorem numeral {n : Nat} : Is Γ (OfNat.ofNat n) (.numeral n) :=
  ⟨fun _ => (Semiring.mul_one _).trans (Semiring.ofNat_eq_natCast n)⟩
theorem neg (p : Is Γ x a) : Is Γ (-x) a.neg := ⟨fun h => (Ring.neg_mul ..).trans (congrArg Neg.neg (p.value h))⟩
theorem scaled (p : Is Γ x a) {n : Nat} (h : n ≠ 0) (d : a.bottom ∣ n) :
    x * OfNat.ofNat n = (CommRing.Expr.mul (.natCast (n / a.bottom)) a.top).denote Γ := by
  show _ = Semiring.natCast.natCast (n / a.bottom) * a.top.denote Γ
  rw [Semiring.natCast_eq_ofNat, ← p.value (Nat.ne_of_gt (Nat.pos_of_dvd_of_pos d (Nat.pos_of_ne_zero h))),
    CommSemiring.mul_left_comm, ← Semiring.ofNat_mul, Nat.div_mul_cancel d]
theorem add (p : Is Γ x a) (q : Is Γ y b) : Is Γ (x + y) (a.add b) :=
  ⟨fun h => (Semiring.right_distrib ..).trans
    (congr (congrArg HAdd.hAdd (p.scaled h (Nat.dvd_lcm_left ..))) (q.scaled h (Nat.dvd_lcm_right ..)))⟩
theorem sub (p : Is Γ x a) (q : Is Γ y b) : Is Γ (x - y) (a.add b.neg) := via (Ring.sub_eq_add_neg ..) (p.add q.neg)
theorem mul (p : Is Γ x a) (q : Is Γ y b) : Is Γ (x * y) (a.mul b) := by
  refine ⟨fun h => show x * y * OfNat.ofNat (a.bottom * b.bottom) = a.top.denote Γ * b.top.denote Γ from ?_⟩
  rw [← p.value (Nat.mul_ne_zero_iff.mp h).1, ← q.value (Nat.mul_ne_zero_iff.mp h).2]
  rw [Semiring.ofNat_mul, Semiring.mul_assoc, CommSemiring.mul_left_comm y, Semiring.mul_assoc]
theorem pow {n : Nat} (p : Is Γ x a) : Is Γ (x ^ n) (a.pow n) := by
  refine ⟨fun (h : a.bottom ^ n ≠ 0) => show x ^ n * OfNat.ofNat (a.bottom ^ n) = a.top.denote Γ ^ n from ?_⟩
  rw [Semiring.ofNat_eq_natCast, Semiring.natCast_pow, ← CommSemiring.mul_pow, ← Semiring.ofNat_eq_natCast]
  cases n with
  | zero => rw [Semiring.pow_zero, Semiring.pow_zero]
  | succ n => rw [p.value (Nat.mul_ne_zero_iff.mp h).2]
theorem over {n : Nat} (p : Is Γ x a) : Is Γ (x / OfNat.ofNat n) (a.over n) := by
  refine ⟨fun h => Eq.trans ?_ (p.value (Nat.mul_ne_zero_iff.mp h).1)⟩
  show x / _ * OfNat.ofNat (a.bottom * n) = _
  rw [Nat.mul_comm, Semiring.ofNat_mul, ← Semiring.mul_assoc,
    Field.div_mul_cancel (numeral_ne_zero (Nat.mul_ne_zero_iff.mp h).2)]
theorem minus (p : Is Γ x a) : Is Γ (-1 * x) a.neg := via (Ring.neg_eq_neg_one_mul x).symm p.neg
variable {m n : Int}
theorem cast_numeral {n : Nat} : Is Γ ((OfNat.ofNat n : Int) : 𝕂) (.numeral n) := via (Ring.intCast_ofNat n) numeral
theorem cast_neg (p : Is Γ (m : 𝕂) a) : Is Γ ((-m : Int) : 𝕂) a.neg := via (Ring.intCast_neg m) p.neg
theorem cast_add (p : Is Γ (m : 𝕂) a) (q : Is Γ (n : 𝕂) b) : Is Γ ((m + n : Int) : 𝕂) (a.add b) :=
  via (Ring.intCast_add m n) (p.add q)
theorem cast_sub (p : Is Γ (m : 𝕂) a) (q : Is Γ (n : 𝕂) b) : Is Γ ((m - n : Int) : 𝕂) (a.add b.neg) :=
  via (Ring.intCast_sub m n) (p.sub q)
theorem cast_mul (p : Is Γ (m : 𝕂) a) (q : Is Γ (n : 𝕂) b) : Is Γ ((m * n : Int) : 𝕂) (a.mul b) :=
  via (Ring.intCast_mul m n) (p.mul q)
theorem cast_minus (p : Is Γ (m : 𝕂) a) : Is Γ ((-1 * m : Int) : 𝕂) a.neg := Int.neg_one_mul m ▸ p.cast_neg
end Is

/-- An identity of polynomials, which Lean's kernel computes. -/
theorem ring (Γ : Lean.RArray 𝕂) {x y : 𝕂} {a b : Form} (p : Is Γ x a) (q : Is Γ y b)
    (h : (a.add b.neg).vanishes = true := by decide +kernel) : x = y := by
  simp only [Form.vanishes, Bool.and_eq_true, Nat.blt_eq, CommRing.Poly.beq'_eq,
    CommRing.Expr.toPoly_k_eq_toPoly] at h
  have value := (p.sub q).value (Nat.ne_of_gt h.1)
  rw [← CommRing.Expr.denote_toPoly, h.2] at value
  exact AddCommGroup.sub_eq_zero_iff.mp
    ((Field.of_mul_eq_zero (value.trans Ring.intCast_zero)).resolve_right (numeral_ne_zero (Nat.ne_of_gt h.1)))
