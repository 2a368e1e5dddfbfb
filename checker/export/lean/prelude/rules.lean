theorem cast_positive {n : Int} (h : n > 0) : (n : 𝕂) > 0 := OrderedRing.pos_intCast_of_pos n h

theorem cast_nonneg {n : Int} (h : n ≥ 0) : (n : 𝕂) ≥ 0 := OrderedRing.nonneg_intCast_of_nonneg n h

theorem cast_null {n : Int} (h : n = 0) : (n : 𝕂) = 0 := h ▸ cast_numeral

theorem weaken {a : 𝕂} (h : a > 0) : a ≥ 0 := Std.le_of_lt h

theorem times_positive {a b : 𝕂} (p : a > 0) (q : b > 0) : a * b > 0 := OrderedRing.mul_pos p q

theorem times_nonneg {a b : 𝕂} (p : a ≥ 0) (q : b ≥ 0) : a * b ≥ 0 := OrderedRing.mul_nonneg p q

theorem plus_positive {a b : 𝕂} (p : a > 0) (q : b ≥ 0) : a + b > 0 := by grind only

theorem plus_nonneg {a b : 𝕂} (p : a ≥ 0) (q : b ≥ 0) : a + b ≥ 0 := by grind only

theorem balance_positive {a b c : 𝕂} (p : a > 0) (h : b = c) : a + b > c := by grind only

theorem balance_nonneg {a b c : 𝕂} (p : a ≥ 0) (h : b = c) : a + b ≥ c := by grind only

theorem convert {p q : Prop} (h : p) (same : p = q) : q := same.mp h

theorem clash {p q : Prop} (hp : p) (opposite : (¬p) = q) (hq : q) : False := opposite.mpr hq hp

theorem refute (p : Prop) {q : Prop} (opposite : (¬p) = q) (h : q → False) : p :=
  Classical.byContradiction fun fails => h (opposite.mp fails)

theorem axiom_congruence {α β : Type} (a b : α) (context : α → β) (h : a = b) : context a = context b := h ▸ rfl

theorem axiom_leibniz {α : Type} (a b : α) (context : α → Prop) (h : a = b) (p : context a) : context b := h ▸ p

theorem axiom_induction (start : Int) (claim : Int → Prop)
    (h : claim start ∧ ∀ k, k ≥ start ∧ claim k → claim (k + 1)) : ∀ k, k ≥ start → claim k := by
  have onwards (n : Nat) : claim (start + n) := by
    induction n with
    | zero => exact (Int.add_zero start).symm ▸ h.1
    | succ n before => exact Int.add_assoc start n 1 ▸ h.2 _ ⟨by omega, before⟩
  exact fun k late => (show start + (k - start).toNat = k by omega) ▸ onwards _

theorem axiom_trichotomy (t : 𝕂) : t > 0 ∨ t < 0 ∨ t = 0 := by grind only

theorem axiom_discrete (n : Int) : n ≤ 0 ∨ n ≥ 1 := by omega

theorem axiom_inverse (t : 𝕂) (h : t ≠ 0) : t * (1 / t) = 1 := one_div (a := t) ▸ Field.mul_inv_cancel h

theorem axiom_extensional (A : Matrix 𝕍 𝕎) {Z} (zero : 0 = Z) : A = Z ∨ ∃ v : 𝕎, A • v ≠ (0 : 𝕍) := by
  refine Classical.or_iff_not_imp_right.mpr fun h => matrix_ext fun v => vector_ext fun u => ?_
  rw [Classical.not_not.mp (not_exists.mp h v), inner_zero, ← zero, act_zero]

theorem axiom_sum_empty {α : Type} [Add α] [OfNat α 0] (lo hi : Int) (f : Int → α) {Z} (zero : 0 = Z) (h : hi < lo) :
    sum lo hi f = Z := (sum_empty h).trans zero

theorem axiom_coordinates [Coordinates 𝕍] (n : Int) (_ : Matrix 𝕎 𝕍) (h : HasDimension 𝕍 n) :
    n ≥ 1 ∧
    (∀ i j : Int, (1 ≤ i ∧ i ≤ n) ∧ 1 ≤ j ∧ j ≤ n → ⟪basis 𝕍 i, basis 𝕍 j⟫ = ifThenElse (i = j) 1 0) ∧
    (1 : Matrix 𝕍) = sum 1 n fun i => outer (basis 𝕍 i) (basis 𝕍 i) := h

theorem mean_ext [RandomVectors Ω 𝕍] {G H a b} {X Y : Ω → 𝕍}
    (h : ∀ u, (conditional G a fun c => ⟪u, X c⟫) = conditional H b fun c => ⟪u, Y c⟫) :
    vectorConditional G a X = vectorConditional H b Y := vector_ext fun u => by rw [inner_mean, inner_mean, h]

theorem vector_measurable [RandomVectors Ω 𝕍] (G a b) (X : Ω → 𝕍) (h : IsPartition G ∧ G a b) :
    vectorConditional G a X = vectorConditional G b X := mean_ext fun _ => Probability.measurable _ _ _ _ h

theorem vector_tower [RandomVectors Ω 𝕍] (G H ω) (X : Ω → 𝕍)
    (h : IsPartition G ∧ IsPartition H ∧ ∀ a b, H a b → G a b) :
    (vectorConditional G ω fun a => vectorConditional H a X) = vectorConditional G ω X :=
  mean_ext fun _ => (congr_one (funext fun _ => inner_mean)).trans (Probability.tower _ _ _ _ h)

theorem matrix_measurable [RandomVectors Ω 𝕍] [RandomVectors Ω 𝕎] (G a b) (X : Ω → Matrix 𝕍 𝕎)
    (h : IsPartition G ∧ G a b) : matrixConditional G a X = matrixConditional G b X :=
  matrix_ext fun v => vector_measurable G a b (fun a => X a • v) h

theorem matrix_tower [RandomVectors Ω 𝕍] [RandomVectors Ω 𝕎] (G H ω) (X : Ω → Matrix 𝕍 𝕎)
    (h : IsPartition G ∧ IsPartition H ∧ ∀ a b, H a b → G a b) :
    (matrixConditional G ω fun a => matrixConditional H a X) = matrixConditional G ω X :=
  matrix_ext fun v => vector_tower G H ω (fun a => X a • v) h

theorem axiom_conditional {α : Type} (test : Prop) (a b : α) :
    test ∧ ifThenElse test a b = a ∨ ¬test ∧ ifThenElse test a b = b :=
  (Classical.em test).imp (fun h => ⟨h, if_pos h⟩) fun h => ⟨h, if_neg h⟩

theorem axiom_maximum (a b : 𝕂) : max a b ≥ a ∧ max a b ≥ b ∧ (max a b = a ∨ max a b = b) := by
  have := max_cases a b
  grind only

theorem greatest_spec (lo : Int) (f : Int → 𝕂) : ∀ hi, hi ≥ lo →
    (∀ k, lo ≤ k ∧ k ≤ hi → f k ≤ greatest lo hi f) ∧ ∃ k, (lo ≤ k ∧ k ≤ hi) ∧ f k = greatest lo hi f := by
  refine axiom_induction lo _ ⟨?_, fun hi ⟨late, bounds, k, range, attained⟩ => ?_⟩
  · rw [greatest_single rfl]
    exact ⟨fun k h => Std.le_of_eq (congr_one (by omega)), lo, by omega, rfl⟩
  · rw [greatest_last (by omega), Int.add_sub_cancel]
    have ⟨left, right, either⟩ := axiom_maximum (greatest lo hi f) (f (hi + 1))
    refine ⟨fun j h => ?_, either.elim (fun h => ⟨k, by omega, attained.trans h.symm⟩) fun h => ⟨_, by omega, h.symm⟩⟩
    exact if last : j = hi + 1 then last ▸ right else Std.le_trans (bounds j (by omega)) left

theorem axiom_greatest_bounds (lo hi : Int) (f : Int → 𝕂) (k : Int) (h : lo ≤ k ∧ k ≤ hi) : f k ≤ greatest lo hi f :=
  (greatest_spec lo f hi (Int.le_trans h.1 h.2)).1 k h

theorem axiom_greatest_attained (lo hi : Int) (f : Int → 𝕂) (h : lo ≤ hi) :
    ∃ k, (lo ≤ k ∧ k ≤ hi) ∧ f k = greatest lo hi f := (greatest_spec lo f hi h).2

theorem axiom_power_next (base : 𝕂) (n : Int) (h : n ≥ 0 ∨ base ≠ 0) : base ^ (n + 1) = base * base ^ n := by
  rw [CommSemiring.mul_comm]
  exact h.elim (fun h => Int.toNat_of_nonneg h ▸ Field.zpow_succ base n.toNat) (Field.zpow_add_one · n)
