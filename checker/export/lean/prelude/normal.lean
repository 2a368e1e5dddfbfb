theorem congr_one {α β : Type} {f : α → β} {a b : α} (h : a = b) : f a = f b := h ▸ rfl

theorem congr_more {α β : Type} {f g : α → β} {a b : α} (p : f = g) (h : a = b) : f a = g b := p ▸ h ▸ rfl

theorem cast_inj {m n : Int} (h : (m : 𝕂) = n) : m = n :=
  Int.le_antisymm (OrderedRing.le_of_intCast_le_intCast (R := 𝕂) _ _ (Std.le_of_eq h))
    (OrderedRing.le_of_intCast_le_intCast (R := 𝕂) _ _ (Std.le_of_eq h.symm))

theorem cast_numeral {n : Nat} : ((OfNat.ofNat n : Int) : 𝕂) = OfNat.ofNat n := Ring.intCast_ofNat n

theorem cast_neg {n : Int} : ((-n : Int) : 𝕂) = -n := Ring.intCast_neg n

theorem cast_add {m n : Int} : ((m + n : Int) : 𝕂) = m + n := Ring.intCast_add m n

theorem cast_sub {m n : Int} : ((m - n : Int) : 𝕂) = m - n := Ring.intCast_sub m n

theorem cast_mul {m n : Int} : ((m * n : Int) : 𝕂) = m * n := Ring.intCast_mul m n

theorem cast_pow {m : Int} {n : Nat} : ((m ^ n : Int) : 𝕂) = (m : 𝕂) ^ n := Ring.intCast_pow m n

theorem cast_lt {m n : Int} : (m : 𝕂) < n ↔ m < n := by
  refine ⟨OrderedRing.lt_of_intCast_lt_intCast m n, fun h => OrderedAdd.sub_pos_iff.mp ?_⟩
  exact cast_sub (𝕂 := 𝕂) ▸ OrderedRing.pos_intCast_of_pos (n - m) (Int.sub_pos_of_lt h)

theorem cast_le {m n : Int} : (m : 𝕂) ≤ n ↔ m ≤ n := by rw [← Std.not_lt, cast_lt, Int.not_lt]

theorem max_cases (a b : 𝕂) : a ≤ b ∧ max a b = b ∨ b < a ∧ max a b = a :=
  (Classical.em (a ≤ b)).imp (fun h => ⟨h, if_pos h⟩) fun h => ⟨Std.not_le.mp h, if_neg h⟩

theorem max_left {a b : 𝕂} (h : a ≥ b) : max a b = a := by have := max_cases a b; grind only

theorem max_right {a b : 𝕂} (h : a ≤ b) : max a b = b := if_pos h

theorem max_comm {a b : 𝕂} : max a b = max b a := by
  cases Std.le_total (a := a) (b := b) with
  | inl h => rw [max_left h, max_right h]
  | inr h => rw [max_left h, max_right h]

theorem min_max {a b : 𝕂} : min a b = -max (-a) (-b) := by
  by_cases h : a ≤ b
  · rw [max_left (by grind only), AddCommGroup.neg_neg]; exact if_pos h
  · rw [max_right (by grind only), AddCommGroup.neg_neg]; exact if_neg h

theorem abs_max {a : 𝕂} : abs a = max a (-a) := rfl

theorem cast_max {m n : Int} : ((max m n : Int) : 𝕂) = max (m : 𝕂) n := by
  cases Int.le_total m n with
  | inl h => rw [Int.max_eq_right h, max_right (cast_le.mpr h)]
  | inr h => rw [Int.max_eq_left h, max_left (cast_le.mpr h)]

theorem cast_min {m n : Int} : ((min m n : Int) : 𝕂) = min (m : 𝕂) n := by
  rw [min_max, ← cast_neg, ← cast_neg, ← cast_max, ← cast_neg, Int.neg_max_neg, Int.neg_neg]

theorem cast_abs {n : Int} : ((abs n : Int) : 𝕂) = abs (n : 𝕂) := by rw [abs, cast_max, cast_neg, abs]

theorem if_holds {α : Type} {test : Prop} {a b : α} (h : test = True) : ifThenElse test a b = a :=
  if_pos (of_eq_true h)

theorem if_fails {α : Type} {test : Prop} {a b : α} (h : test = False) : ifThenElse test a b = b :=
  if_neg (of_eq_false h)

theorem cast_if {test : Prop} {m n : Int} : ((ifThenElse test m n : Int) : 𝕂) = ifThenElse test (m : 𝕂) n := by
  unfold ifThenElse; split <;> rfl

theorem cast_mask {test : Prop} {n : Int} : ((mask test n : Int) : 𝕂) = mask test (n : 𝕂) :=
  cast_if.trans (congr_one cast_numeral)

theorem mask_map {α : Type} [OfNat α 0] (φ : α → 𝕂) (zero : φ 0 = 0) {test : Prop} {a : α} :
    φ (mask test a) = ifThenElse test 1 0 * φ a := by
  unfold mask ifThenElse; split
  · exact (Semiring.one_mul _).symm
  · exact zero.trans (Semiring.zero_mul _).symm

theorem mask_mul {test : Prop} {a : 𝕂} : mask test a = ifThenElse test 1 0 * a := mask_map (fun a => a) rfl

theorem div_inverse {a b : 𝕂} : a / b = a * (1 / b) := by rw [Field.mul_div, Semiring.mul_one]

theorem one_div {a : 𝕂} : 1 / a = a⁻¹ := by rw [Field.div_eq_mul_inv, Semiring.one_mul]

theorem inverse_zero {a : 𝕂} (h : a = 0) : 1 / a = 0 := by rw [h, Field.div_zero]

theorem inverse_of {a b : 𝕂} (h : b * a = 1) : 1 / a = b := one_div.trans (Field.eq_inv_of_mul_eq_one h).symm

theorem inverse_mul {a b : 𝕂} : 1 / (a * b) = 1 / a * (1 / b) := by simp only [one_div, Field.inv_mul]

theorem inverse_inverse {a : 𝕂} : 1 / (1 / a) = a := by simp only [one_div, Field.inv_inv]

theorem inverse_pow {a : 𝕂} {n : Nat} : 1 / a ^ n = (1 / a) ^ n := by
  induction n with
  | zero => simp only [Semiring.pow_zero, one_div, Field.inv_one]
  | succ n before => rw [Semiring.pow_succ, Semiring.pow_succ, inverse_mul, before]

theorem pow_natural {a : 𝕂} {k : Int} (n : Nat) (h : k = OfNat.ofNat n) : a ^ k = a ^ n := h ▸ Field.zpow_natCast a n

theorem pow_negative {a : 𝕂} {k : Int} (n : Nat) (h : k = -OfNat.ofNat n) : a ^ k = (1 / a) ^ n := by
  rw [h, Field.zpow_neg, pow_natural n rfl, ← one_div, inverse_pow]

theorem pow_integral [Exp 𝕂] [Power 𝕂] {a t : 𝕂} {n : Int} (h : t = n) : power a t = a ^ n := h ▸ Power.integral a n

theorem floor_of [Floor 𝕂] {t : 𝕂} {n : Int} (h : (n : 𝕂) ≤ t ∧ t < (n : 𝕂) + 1) : (floor t : 𝕂) = n := by
  have bounds := Floor.bounds t
  rw [← cast_numeral (n := 1), ← cast_add] at h bounds
  have below := cast_lt.mp (Std.lt_of_le_of_lt bounds.1 h.2)
  have above := cast_lt.mp (Std.lt_of_le_of_lt h.1 bounds.2)
  exact congr_one (Int.le_antisymm (Int.le_of_lt_add_one below) (Int.le_of_lt_add_one above))

theorem ceil_floor [Floor 𝕂] {t : 𝕂} : (ceil t : 𝕂) = -(floor (-t) : 𝕂) := cast_neg

theorem square_nonneg {a : 𝕂} : a * a ≥ 0 := Semiring.pow_two a ▸ OrderedRing.sq_nonneg

theorem sqrt_of [Sqrt 𝕂] {t r : 𝕂} (h : r ≥ 0 ∧ r * r = t) : sqrt t = r := by
  have root : sqrt t ≥ 0 ∧ sqrt t * sqrt t = t := Sqrt.root t (h.2 ▸ square_nonneg)
  have factored : (sqrt t - r) * (sqrt t + r) = 0 := by grobner
  cases Field.of_mul_eq_zero factored <;> grind only

theorem exp_above [Exp 𝕂] (t : 𝕂) : exp t ≥ 1 + t := by
  have h : exp t ≥ 1 + t ^ 1 / 1 := Exp.above t 1 rfl
  rwa [div_inverse, one_div, Field.inv_one, Semiring.mul_one, Semiring.pow_one] at h

theorem exp_zero [Exp 𝕂] : exp (0 : 𝕂) = 1 := by
  have square : exp (0 + 0 : 𝕂) = exp 0 * exp 0 := Exp.homomorphism 0 0
  rw [Semiring.add_zero] at square
  have factored : exp (0 : 𝕂) * (exp 0 - 1) = 0 := by grobner
  have := exp_above (0 : 𝕂)
  cases Field.of_mul_eq_zero factored <;> grind only

theorem log_one [Exp 𝕂] : log (1 : 𝕂) = 0 := by
  have one : exp (log (1 : 𝕂)) = 1 := Exp.logarithm 1 OrderedRing.zero_lt_one
  have product : exp (-log 1 + log (1 : 𝕂)) = exp (-log 1) * exp (log 1) := Exp.homomorphism ..
  rw [AddCommGroup.neg_add_cancel, exp_zero, one, Semiring.mul_one] at product
  have := exp_above (log (1 : 𝕂))
  have := exp_above (-log (1 : 𝕂))
  grind only

theorem fold_empty {α : Type} {op : α → α → α} {first : α} {lo hi : Int} {f : Int → α} (h : hi < lo) :
    fold op first lo hi f = first := by
  rw [fold, show (hi + 1 - lo).toNat = 0 by omega]; rfl

theorem fold_last {α : Type} {op : α → α → α} {first : α} {lo hi : Int} {f : Int → α} (h : lo ≤ hi) :
    fold op first lo hi f = op (fold op first lo (hi - 1) f) (f hi) := by
  rw [fold, show (hi + 1 - lo).toNat = (hi - 1 + 1 - lo).toNat + 1 by omega]
  exact congrArg (fun i => op _ (f i)) (by omega)

theorem fold_map {α β : Type} (φ : α → β) {op : α → α → α} {op' : β → β → β} {first : α} {first' : β} {lo hi : Int}
    {f : Int → α} (start : φ first = first') (h : ∀ {a b}, φ (op a b) = op' (φ a) (φ b)) :
    φ (fold op first lo hi f) = fold op' first' lo hi fun k => φ (f k) := by
  unfold fold
  induction (hi + 1 - lo).toNat with
  | zero => exact start
  | succ n before => exact h.trans (congrArg (op' · _) before)

theorem sum_empty {α : Type} [Add α] [OfNat α 0] {lo hi : Int} {f : Int → α} (h : hi < lo) : sum lo hi f = 0 :=
  fold_empty h

theorem sum_last {α : Type} [Add α] [OfNat α 0] {lo hi : Int} {f : Int → α} (h : lo ≤ hi) :
    sum lo hi f = sum lo (hi - 1) f + f hi := fold_last h

theorem prod_empty {lo hi : Int} {f : Int → 𝕂} (h : hi < lo) : prod lo hi f = 1 := fold_empty h

theorem prod_last {lo hi : Int} {f : Int → 𝕂} (h : lo ≤ hi) : prod lo hi f = prod lo (hi - 1) f * f hi := fold_last h

theorem greatest_last {lo hi : Int} {f : Int → 𝕂} (h : lo ≤ hi) :
    greatest lo hi f = max (greatest lo (hi - 1) f) (f hi) := fold_last h

theorem greatest_single {lo hi : Int} {f : Int → 𝕂} (h : lo = hi) : greatest lo hi f = f hi := by
  rw [greatest_last (Int.le_of_eq h), greatest, fold_empty (by omega), h, max_left (Std.le_refl _)]

theorem least_greatest {lo hi : Int} {f : Int → 𝕂} : least lo hi f = -greatest lo hi fun k => -f k :=
  (AddCommGroup.neg_eq_iff ..).mp (fold_map Neg.neg rfl (by intros; rw [min_max, AddCommGroup.neg_neg]))

theorem sum_add {lo hi : Int} {f g : Int → 𝕂} : (sum lo hi fun k => f k + g k) = sum lo hi f + sum lo hi g := by
  unfold sum fold
  induction (hi + 1 - lo).toNat with
  | zero => exact (Semiring.add_zero 0).symm
  | succ n before => dsimp only at before ⊢; grobner

theorem sum_mul {lo hi : Int} {c : 𝕂} {f : Int → 𝕂} : (sum lo hi fun k => c * f k) = c * sum lo hi f :=
  (fold_map (c * ·) (Semiring.mul_zero c) (Semiring.left_distrib ..)).symm

theorem mean_add {G ω} {f g : Ω → 𝕂} :
    (conditional G ω fun a => f a + g a) = conditional G ω f + conditional G ω g := Probability.additive ..

theorem mean_mul {G ω} {c : 𝕂} {f : Ω → 𝕂} : (conditional G ω fun a => c * f a) = c * conditional G ω f :=
  Probability.homogeneous ..

theorem mean_one {G} {ω : Ω} : (conditional G ω fun _ => (1 : 𝕂)) = 1 := Probability.unit ..

theorem mean_trivial {ω : Ω} {f : Ω → 𝕂} : conditional (fun _ _ => True) ω f = expectation f :=
  Probability.measurable _ _ _ _ ⟨⟨fun _ => trivial, fun _ _ _ _ => trivial⟩, trivial⟩

theorem cast_sum {lo hi : Int} {f : Int → Int} : ((sum lo hi f : Int) : 𝕂) = sum lo hi fun k => (f k : 𝕂) :=
  fold_map Int.cast cast_numeral cast_add

theorem cast_prod {lo hi : Int} {f : Int → Int} : ((prod lo hi f : Int) : 𝕂) = prod lo hi fun k => (f k : 𝕂) :=
  fold_map Int.cast cast_numeral cast_mul

theorem cast_greatest {lo hi : Int} {f : Int → Int} :
    ((greatest lo hi f : Int) : 𝕂) = greatest lo hi fun k => (f k : 𝕂) := fold_map Int.cast rfl cast_max

theorem cast_least {lo hi : Int} {f : Int → Int} : ((least lo hi f : Int) : 𝕂) = least lo hi fun k => (f k : 𝕂) :=
  fold_map Int.cast rfl cast_min

theorem inner_neg {u v : 𝕍} : ⟪u, -v⟫ = -⟪u, v⟫ := by
  have h := inner_add (u := u) (v := -v) (w := v)
  rw [AddCommGroup.neg_add_cancel, inner_zero] at h
  grobner

theorem inner_sub {u v w : 𝕍} : ⟪u, v - w⟫ = ⟪u, v⟫ - ⟪u, w⟫ := by
  rw [AddCommGroup.sub_eq_add_neg, inner_add, inner_neg, Ring.sub_eq_add_neg]

theorem inner_sum {u : 𝕍} {lo hi : Int} {f : Int → 𝕍} : ⟪u, sum lo hi f⟫ = sum lo hi fun k => ⟪u, f k⟫ :=
  fold_map (Space.inner u) inner_zero inner_add

theorem inner_mask {test : Prop} {u v : 𝕍} : ⟪u, mask test v⟫ = ifThenElse test 1 0 * ⟪u, v⟫ :=
  mask_map (Space.inner u) inner_zero

theorem inner_mean [RandomVectors Ω 𝕍] {G ω} {u : 𝕍} {f : Ω → 𝕍} :
    ⟪u, vectorConditional G ω f⟫ = conditional G ω fun a => ⟪u, f a⟫ := RandomVectors.law ..

theorem inner_nonneg {v : 𝕍} : ⟪v, v⟫ ≥ 0 :=
  (Space.definite v).elim (fun h => Std.le_of_eq (by rw [h, inner_zero])) Std.le_of_lt

theorem vector_ext {v w : 𝕍} (h : ∀ u, ⟪u, v⟫ = ⟪u, w⟫) : v = w := by
  refine AddCommGroup.sub_eq_zero_iff.mp ((Space.definite (v - w)).resolve_right ?_)
  rw [inner_sub, h, AddCommGroup.sub_self]
  exact Std.lt_irrefl

theorem norm_root [Sqrt 𝕂] (v : 𝕍) : norm v ≥ 0 ∧ norm v * norm v = ⟪v, v⟫ := Sqrt.root _ inner_nonneg

theorem norm_even [Sqrt 𝕂] {v : 𝕍} (n : Nat) : norm v ^ (2 * n) = ⟪v, v⟫ ^ n := by
  rw [Nat.two_mul, Semiring.pow_add, ← CommSemiring.mul_pow, (norm_root v).2]

theorem norm_scaled [Sqrt 𝕂] {u v : 𝕍} {c : 𝕂} (h : u = c • v) : norm u = abs c * norm v := by
  have size : abs c ≥ 0 ∧ abs c * abs c = c * c := by have := max_cases c (-c); rw [abs]; grind only
  refine sqrt_of ⟨OrderedRing.mul_nonneg size.1 (norm_root v).1, ?_⟩
  rw [h, inner_smul, inner_comm, inner_smul, ← (norm_root v).2]
  grobner

theorem norm_null [Sqrt 𝕂] {v : 𝕍} (h : v = 0) : norm v = 0 :=
  sqrt_of ⟨Std.le_refl _, by rw [h, inner_zero, Semiring.mul_zero]⟩

theorem act_move {A : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} : ⟪u, A • v⟫ = ⟪Aᵀ • u, v⟫ := A.law u v

theorem act_transpose {A : Matrix 𝕎 𝕍} {u : 𝕍} {v : 𝕎} : ⟪u, Aᵀ • v⟫ = ⟪A • u, v⟫ := Aᵀ.law u v

theorem act_identity {u v : 𝕍} : ⟪u, (1 : Matrix 𝕍) • v⟫ = ⟪u, v⟫ := rfl

theorem act_mul {A : Matrix 𝕌 𝕍} {B : Matrix 𝕍 𝕎} {u : 𝕌} {v : 𝕎} : ⟪u, (A * B) • v⟫ = ⟪u, A • B • v⟫ := rfl

theorem act_add {A B : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} : ⟪u, (A + B) • v⟫ = ⟪u, A • v⟫ + ⟪u, B • v⟫ := inner_add

theorem act_smul {c : 𝕂} {A : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} : ⟪u, (c • A) • v⟫ = c * ⟪u, A • v⟫ := inner_smul

theorem act_neg {A : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} : ⟪u, (-A) • v⟫ = -⟪u, A • v⟫ :=
  act_smul.trans (Ring.neg_eq_neg_one_mul _).symm

theorem act_sub {A B : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} : ⟪u, (A - B) • v⟫ = ⟪u, A • v⟫ - ⟪u, B • v⟫ :=
  act_add.trans (by rw [act_neg, Ring.sub_eq_add_neg])

theorem act_outer {a u : 𝕍} {b v : 𝕎} : ⟪u, outer a b • v⟫ = ⟪b, v⟫ * ⟪u, a⟫ := inner_smul

theorem act_zero {u : 𝕍} {v : 𝕎} : ⟪u, (0 : Matrix 𝕍 𝕎) • v⟫ = 0 :=
  act_outer.trans (by rw [inner_zero, Semiring.mul_zero])

theorem act_mask {test : Prop} {A : Matrix 𝕍 𝕎} {u : 𝕍} {v : 𝕎} :
    ⟪u, mask test A • v⟫ = ifThenElse test 1 0 * ⟪u, A • v⟫ := mask_map (fun A : Matrix 𝕍 𝕎 => ⟪u, A • v⟫) act_zero

theorem act_sum {u : 𝕍} {v : 𝕎} {lo hi : Int} {f : Int → Matrix 𝕍 𝕎} :
    ⟪u, sum lo hi f • v⟫ = sum lo hi fun k => ⟪u, f k • v⟫ :=
  fold_map (fun A : Matrix 𝕍 𝕎 => ⟪u, A • v⟫) act_zero act_add

theorem act_mean [RandomVectors Ω 𝕍] [RandomVectors Ω 𝕎] {G ω} {u : 𝕍} {v : 𝕎} {f : Ω → Matrix 𝕍 𝕎} :
    ⟪u, matrixConditional G ω f • v⟫ = conditional G ω fun a => ⟪u, f a • v⟫ := RandomVectors.law ..

theorem matrix_ext {A B : Matrix 𝕍 𝕎} (h : ∀ v : 𝕎, A • v = B • v) : A = B := by
  have maps : A.map = B.map := funext h
  have adjoints : A.adjoint = B.adjoint :=
    funext fun u => vector_ext fun v => by rw [inner_comm, ← A.law, maps, B.law, inner_comm]
  cases A; cases B; cases maps; cases adjoints; rfl

theorem square_zero : (0 : Matrix 𝕍) = (0 : 𝕂) • (1 : Matrix 𝕍) :=
  matrix_ext fun _ => vector_ext fun _ => by rw [act_zero, act_smul, Semiring.zero_mul]

theorem axiom_inverse_unique (A B : Matrix 𝕍) (h : A * B = 1 ∧ B * A = 1) : inverse A = B := by
  have found : ∃ B : Matrix 𝕍, A * B = 1 ∧ B * A = 1 := ⟨B, h⟩
  rw [inverse, dif_pos found]
  have same : found.choose * (A * B) = found.choose * A * B := rfl
  rwa [h.1, found.choose_spec.2] at same

theorem inverse_transpose (A : Matrix 𝕍) : (inverse A)ᵀ = inverse Aᵀ := by
  have flip {A B : Matrix 𝕍} (h : A * B = 1 ∧ B * A = 1) : Aᵀ * Bᵀ = 1 ∧ Bᵀ * Aᵀ = 1 :=
    ⟨congrArg Matrix.transpose h.2, congrArg Matrix.transpose h.1⟩
  by_cases found : ∃ B : Matrix 𝕍, A * B = 1 ∧ B * A = 1
  · have ⟨B, h⟩ := found
    rw [axiom_inverse_unique A B h, axiom_inverse_unique Aᵀ Bᵀ (flip h)]
  · rw [inverse, inverse, dif_neg found, dif_neg fun ⟨B, h⟩ => found ⟨Bᵀ, flip h⟩]
    exact matrix_ext fun _ => vector_ext fun _ => by rw [act_transpose, inner_comm, act_zero, act_zero]

theorem act_inverse {A B : Matrix 𝕍} {u v : 𝕍} (h : Aᵀ = B) : ⟪u, inverse A • v⟫ = ⟪inverse B • u, v⟫ := by
  rw [act_move, inverse_transpose, h]

inductive Relation where
  | eq | ne | lt | le | gt | ge
@[reducible] def Relation.holds {α : Type} [LE α] [LT α] : Relation → α → α → Prop
  | .eq, a, b => a = b | .ne, a, b => a ≠ b | .lt, a, b => a < b | .le, a, b => a ≤ b
  | .gt, a, b => a > b | .ge, a, b => a ≥ b

theorem relation_cast (r : Relation) {m n : Int} : r.holds m n = r.holds (m : 𝕂) n := by
  have equal : (m : 𝕂) = n ↔ m = n := ⟨cast_inj, congr_one⟩
  cases r <;> simp only [Relation.holds, GT.gt, GE.ge, Ne, cast_lt, cast_le, equal]

theorem relation_move (r : Relation) {a b p : 𝕂} (h : a - b = p) : r.holds a b = r.holds p 0 := by
  cases r <;> simp only [Relation.holds] <;> grind only

theorem relation_integer (r : Relation) {a b : 𝕂} {n : Int} (h : a - b = n) : r.holds a b = r.holds n 0 := by
  rw [relation_move r h, relation_cast (𝕂 := 𝕂), cast_numeral]

theorem relation_scaled (r : Relation) {a b : 𝕂} {n d : Int} (h : (a - b) * d = n) (positive : 0 < d := by decide) :
    r.holds a b = r.holds n 0 := by
  have order := fun x y : 𝕂 =>
    Field.IsOrdered.mul_lt_mul_iff_of_pos_right (a := x) (b := y) (OrderedRing.pos_intCast_of_pos d positive)
  have above := order 0 (a - b)
  have below := order (a - b) 0
  rw [Semiring.zero_mul, h] at above below
  rw [relation_cast (𝕂 := 𝕂), cast_numeral]
  generalize (n : 𝕂) = x at above below
  clear h order
  cases r <;> simp only [Relation.holds] <;> grind only

theorem vector_move {u v p : 𝕍} (h : u - v = p) : (u = v) = (p = 0) := by rw [← h, AddCommGroup.sub_eq_zero_iff]

theorem matrix_move {A B P Z : Matrix 𝕍 𝕎} (h : A - B = P) (zero : 0 = Z) : (A = B) = (P = Z) := by
  have entries (A B : Matrix 𝕍 𝕎) : A = B ↔ ∀ (u : 𝕍) (v : 𝕎), ⟪u, A • v⟫ = ⟪u, B • v⟫ :=
    ⟨fun h _ _ => h ▸ rfl, fun h => matrix_ext fun v => vector_ext (h · v)⟩
  rw [← h, ← zero, entries, entries]
  simp only [act_sub, act_zero, AddCommGroup.sub_eq_zero_iff]

theorem negated_eq {α : Type} {a b : α} : (¬a = b) = (a ≠ b) := rfl

theorem negated_ne {α : Type} {a b : α} : (¬a ≠ b) = (a = b) := propext Classical.not_not

theorem negated_lt {α : Type} [LE α] [LT α] [Std.IsLinearOrder α] [Std.LawfulOrderLT α] {a b : α} :
    (¬a < b) = (a ≥ b) := propext Std.not_lt

theorem negated_le {α : Type} [LE α] [LT α] [Std.IsLinearOrder α] [Std.LawfulOrderLT α] {a b : α} :
    (¬a ≤ b) = (a > b) := propext Std.not_le

theorem negated_not {p : Prop} : (¬¬p) = p := propext Classical.not_not

theorem negated_and {p q : Prop} : (¬(p ∧ q)) = (¬p ∨ ¬q) := propext Classical.not_and_iff_not_or_not

theorem negated_or {p q : Prop} : (¬(p ∨ q)) = (¬p ∧ ¬q) := propext not_or

theorem negated_forall {α : Type} {p : α → Prop} : (¬∀ x, p x) = ∃ x, ¬p x := propext Classical.not_forall

theorem negated_exists {α : Type} {p : α → Prop} : (¬∃ x, p x) = ∀ x, ¬p x := propext not_exists

theorem implies_or {p q : Prop} : (p → q) = (¬p ∨ q) := open Classical in propext Decidable.imp_iff_not_or

theorem iff_implies {p q : Prop} : (p ↔ q) = ((p → q) ∧ (q → p)) := propext iff_def

theorem under_ne {α : Type} {a b : α} {p : Prop} (h : (a = b) = p) : (a ≠ b) = ¬p := h ▸ rfl

theorem under_forall {α : Type} {p q : α → Prop} (h : ∀ x, p x = q x) : (∀ x, p x) = ∀ x, q x := forall_congr h

theorem under_exists {α : Type} {p q : α → Prop} (h : ∀ x, p x = q x) : (∃ x, p x) = ∃ x, q x := funext h ▸ rfl

theorem constant_forall {α : Type} [Inhabited α] {p : Prop} : (∀ _ : α, p) = p := propext (forall_const α)

theorem constant_exists {α : Type} [Inhabited α] {p : Prop} : (∃ _ : α, p) = p := propext (exists_const α)
